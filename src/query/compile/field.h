// A path to a field within a component, such as `.points[2].x`, resolved against its type.
#ifndef QUOIN_QUERY_COMPILE_FIELD_H
#define QUOIN_QUERY_COMPILE_FIELD_H

#include "query/syntax/scanner.h"
#include "type/shape.h"

// A step through a list: from where the list lies to the place within one of its items.
typedef struct qn_hop {
    uint32_t index;
    size_t offset;             // from the list's items
    const qn_foreign *foreign; // of the list
    struct qn_hop *next;
} qn_hop;

typedef struct qn_field_path {
    const qn_type *type; // of the field, which is a scalar
    size_t offset;       // of the field, or of the first list on the way
    qn_hop *hops;
} qn_field_path;

// `path` is what qn_scan_path read from the scanner's text. A struct with one field may be
// indexed as if it were that field.
bool qn_field_resolve(qn_scanner *s, const qn_type *type, qn_word path, qn_field_path *result);

// Null if a list on the way is too short.
QN_INLINE void *qn_field_in(const qn_field_path *path, const void *value) {
    char *place = (char *)value + path->offset;
    for (const qn_hop *hop = path->hops; hop != NULL; hop = hop->next) {
        qn_list list = qn_list_read(hop->foreign, place);
        if (hop->index >= list.count) {
            return NULL;
        }
        place = (char *)list.items + hop->offset;
    }
    return place;
}

#endif
