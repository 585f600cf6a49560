// Reading a typed value from a node.
#ifndef QUOIN_SCENE_RESOLVE_TYPE_VALUES_H
#define QUOIN_SCENE_RESOLVE_TYPE_VALUES_H

#include "scene/parse/node.h"

typedef struct qn_value_reader {
    qn_load *load;
    // Gives a scalar's meaning as a reference, or records a problem. Null: only null is allowed.
    bool (*refer)(void *context, const qn_doc_node *node, qn_entity *entity);
    void *context;
    // Hears that a reference is about to be read as a struct's only field. It may be null.
    void (*on_short_form)(void *context, const qn_field *field);
} qn_value_reader;

// Overwrites those fields of an initialised value that the node gives. It records every problem,
// under the name `subject`, and leaves a value that can be freed.
bool qn_doc_read(const qn_value_reader *reader, const qn_doc_node *node, const char *subject,
                 const qn_type *type, void *value);

// The same for a map of a struct's fields, passing over the key `skipped`.
bool qn_doc_read_fields(const qn_value_reader *reader, const qn_doc_node *map, const char *skipped,
                        const qn_type *type, void *value);

// Swaps the fields that a node gives between two values of one type. The node has been read without
// a problem as `written`, which converts to that type.
void qn_doc_swap_given(const qn_doc_node *node, const qn_type *written, const qn_type *type,
                       char *a, char *b);

// Whether the node spells that bool. Anything else is no problem.
bool qn_doc_says(const qn_world *world, const qn_doc_node *node, bool answer);

// Reads a bool or number that belongs to the format itself.
bool qn_doc_read_as(qn_load *load, const qn_doc_node *node, const char *subject, qn_kind kind,
                    void *value);

#endif
