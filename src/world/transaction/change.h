// The change of one entity's components within a transaction, or its spawn.
#ifndef QUOIN_WORLD_TRANSACTION_CHANGE_H
#define QUOIN_WORLD_TRANSACTION_CHANGE_H

#include "world/transaction/item.h"

typedef struct qn_change {
    qn_entity entity; // null for a spawn that has yet to take a slot
    bool spawns;
    bool took_slot; // nobody has kept the handle, so cancelling gives its slot back unused
    bool exact;     // required components are not added, as in a copy of an entity that lacks them
    qn_info *resource_of; // the resource whose entity it becomes
    qn_item *items;       // of distinct components
    qn_info **removed;    // reserving leaves those that the entity has
    uint32_t item_count;
    uint32_t removed_count;
    // Set by reserving.
    qn_item *required;
    uint32_t required_count;
    qn_table *table;
    void **olds; // by item, where the overwritten value waits for its observers; or null for all
} qn_change;

// Gives a spawn its handle. Reserving does so for a caller that has no need of it sooner.
QN_INLINE qn_status qn_change_take_slot(qn_core *core, qn_change *change) {
    assert(change->spawns && change->entity == 0);
    change->entity = qn_slots_take(&core->store);
    if (QN_UNLIKELY(change->entity == 0)) {
        return qn_fail(&core->root, QN_ERROR_LIMIT, "the world has no entity slots left");
    }
    change->took_slot = true;
    return QN_OK;
}

// Its steps, which only transaction.h calls.
bool qn_change_reserve(qn_core *core, qn_arena *arena, qn_change *change);
void qn_change_notify(qn_core *core, const qn_change *change);
void qn_change_commit(qn_core *core, qn_change *change);
void qn_change_announce(qn_core *core, const qn_change *change);

// The change that sets a resource to `items[0]`; `items[1]` is filled with its tag. Its entity is
// null if that has yet to be spawned.
qn_change qn_resource_change(qn_core *core, qn_item items[2]);

#endif
