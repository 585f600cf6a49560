// Building a struct type from a map of fields.
#ifndef QUOIN_SCENE_RESOLVE_TYPE_FIELDS_H
#define QUOIN_SCENE_RESOLVE_TYPE_FIELDS_H

#include "scene/common/pool.h"
#include "scene/parse/node.h"

// Values are read as `written` and kept as `actual`. The two differ where the world or an earlier
// file has a type of its own for the name, or for a struct within it.
typedef struct qn_type_pair {
    const qn_type *written;
    const qn_type *actual;
} qn_type_pair;

typedef struct qn_type_reader {
    qn_load *load;
    qn_value_pool *pool; // owns the types
    // Looks up a name that is no primitive's, or records a problem. `primitives` ends in null, and
    // is for suggesting a name.
    bool (*find)(void *context, const qn_doc_node *name, const char *const *primitives,
                 qn_type_pair *found);
    void *context;
} qn_type_reader;

// What a file says of one struct.
typedef struct qn_struct_text {
    const char *name;
    qn_place place;
    const qn_doc_node *fields;
    bool defines; // no other type has the name, or the file may replace that
} qn_struct_text;

// Builds `written`, and `actual` too if the text defines it. Otherwise `actual` is given.
bool qn_read_struct_type(const qn_type_reader *reader, const qn_struct_text *text,
                         qn_type_pair *types);

#endif
