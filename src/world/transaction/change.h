// One entity's change of components, in the steps that let many be made all or not at all:
// reserve, which can fail; farewell; commit; announce.
#ifndef QUOIN_WORLD_TRANSACTION_CHANGE_H
#define QUOIN_WORLD_TRANSACTION_CHANGE_H

#include "world/observer/observer.h"

typedef struct qn_change {
    qn_entity entity;
    bool spawns; // the entity's slot has been taken, but it is not alive yet
    bool exact;  // required components are not added, as in a copy of an entity that lacks them
    qn_info *resource_of; // the resource whose entity it becomes
    qn_item *items;       // of distinct components
    qn_info **removed;    // reserving leaves those that the entity has
    uint32_t item_count;
    uint32_t removed_count;
    // Set by reserving.
    qn_item *required;
    uint32_t required_count;
    qn_table *table;
} qn_change;

// Whether it succeeds or not, qn_change_drop_required or a commit must follow.
bool qn_change_reserve(qn_core *core, qn_arena *arena, qn_change *change);
void qn_change_drop_required(qn_core *core, qn_change *change);

// Raises the remove events.
void qn_change_farewell(qn_core *core, const qn_change *change);
void qn_change_commit(qn_core *core, qn_change *change);

// Raises the add and set events.
void qn_change_announce(qn_core *core, const qn_change *change);

// All the steps. If it spawns and has no entity, it takes a slot.
qn_status qn_change_apply(qn_core *core, qn_change *change);

// The change that sets a resource to `items[0]`; `items[1]` is room for its tag. Its entity is null
// if that has yet to be spawned.
qn_change qn_resource_change(qn_core *core, qn_item items[2]);

#endif
