// A world's entities under names that mean the same in another world, whatever their handles.
#ifndef QUOIN_CLI_COMPARE_ENTITY_INDEX_H
#define QUOIN_CLI_COMPARE_ENTITY_INDEX_H

#include "cli/output/text.h"

#include <quoin/quoin.h>

typedef struct member {
    qn_entity entity;
    const char *name; // null if it has none; of a resource's entity, the resource's
    bool is_resource;
    size_t rank;   // among its siblings
    size_t number; // among those of them that have its name, from 1
    struct member *parent;
    struct member **children; // sorted by census_order
    size_t child_count;
    // For the caller.
    struct member *partner;
    size_t mark;
    const void *data;
} member;

// It lasts until the world changes, and must not move.
typedef struct census {
    qn_world *world;
    member top;      // the parent of all without one, which are ranked by slot
    member *members; // by slot; those without an entity are unused
    size_t slot_count;
    member **sorted;
} census;

// Leaves out what the library keeps for itself, such as a scene's record. Free it even on failure.
bool census_take(census *all, qn_world *world);
void census_free(census *all);

// Null for an entity that is null, dead or left out.
member *census_find(const census *all, qn_entity entity);

// By name, then by number. Members of two worlds that compare equal stand for the same.
int census_order(const member *a, const member *b);

// Its path: `hall/door~2`, `(no name)`, `res Time`.
void census_add_path(text *out, const member *last);

#endif
