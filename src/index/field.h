// The field that an index or a space is about, which lies at one offset in every value.
#ifndef QUOIN_INDEX_FIELD_H
#define QUOIN_INDEX_FIELD_H

#include "type/shape.h"

typedef struct qn_fixed_field {
    const qn_type *type; // has no parts
    size_t offset;
} qn_fixed_field;

// Follows a path such as `size[1].x` or `.hp`, as a query would. On failure it leaves a message,
// without reporting it.
bool qn_fixed_field_find(const qn_type *type, const char *path, qn_fixed_field *field,
                         qn_error *error);

#endif
