// Turning a description into a built type: checked, laid out, and independent of the original.
#ifndef QUOIN_TYPE_BUILD_H
#define QUOIN_TYPE_BUILD_H

#include "base/heap.h"
#include "type/shape.h"

#include <quoin/type.h>

typedef struct qn_type_source {
    const qn_type *description;
    const qn_hooks *hooks;   // if not null, in place of the description's own
    const qn_field *options; // for its fields, by name; those without a name are passed over
    size_t option_count;
    // The built type that a nested struct of this name should become if its layout is the same.
    const qn_type *(*known)(const char *name, const void *context);
    const void *context;
} qn_type_source;

const qn_type *qn_type_build(const qn_heap *heap, const qn_type_source *source, qn_error *error);
void qn_type_free(const qn_heap *heap, const qn_type *type);

QN_INLINE bool qn_field_has_options(const qn_field *field) {
    return field->default_value != NULL || field->was != NULL || field->step != 0 ||
           field->not_saved || field->not_replicated;
}

#endif
