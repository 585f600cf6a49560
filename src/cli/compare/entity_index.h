// A world's entities under names that mean the same in another world, whatever their handles.
#ifndef QUOIN_CLI_COMPARE_ENTITY_INDEX_H
#define QUOIN_CLI_COMPARE_ENTITY_INDEX_H

#include "cli/support/text.h"

#include <quoin/quoin.h>

typedef struct indexed_entity {
    qn_entity entity;
    const char *name; // null if it has none; of a resource's entity, the resource's
    bool is_resource;
    size_t rank;   // among its siblings
    size_t number; // among those of them that have its name, from 1
    struct indexed_entity *parent;
    struct indexed_entity **children; // sorted by indexed_entity_order
    size_t child_count;
    // For the caller.
    struct indexed_entity *partner; // what stands for the same in the other world
    size_t link_position;           // from 1, while it is in a list of links that is being compared
    const void *link_data;
} indexed_entity;

// It lasts until the world changes, and must not move.
typedef struct entity_index {
    qn_world *world;
    indexed_entity top;              // the parent of all without one, which are ranked by slot
    QN_VECTOR(indexed_entity) slots; // those without an entity are unused
    indexed_entity **sorted;         // every parent's children lie in this
} entity_index;

// Leaves out what the library keeps for itself, such as a scene's record. Free it even on failure.
bool entity_index_build(entity_index *index, qn_world *world);
void entity_index_free(entity_index *index);

// Null for an entity that is null, dead or left out.
indexed_entity *entity_index_find(const entity_index *index, qn_entity entity);

// By name, then by number. Entities of two worlds that compare equal stand for the same.
int indexed_entity_order(const indexed_entity *a, const indexed_entity *b);

// Its path: `hall/door~2`, `(no name)`, `res Time`.
void indexed_entity_add_path(qn_writer *out, const indexed_entity *last);

#endif
