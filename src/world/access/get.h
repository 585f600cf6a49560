// Shared by the calls that list components, and by those that hand out values.
#ifndef QUOIN_WORLD_ACCESS_GET_H
#define QUOIN_WORLD_ACCESS_GET_H

#include "storage/tracking/loans.h"
#include "world/core/core.h"

// Puts a component into a list that is in order of id, if the list has space, and counts it anyway.
void qn_list_component(qn_component *list, size_t capacity, size_t *count, const qn_info *info);

// Tells the store of a pointer for writing, which may be used after a reader has seen its stamp.
// A system's pointers end before any reader could, and a loop's are covered by its open run.
QN_INLINE void qn_lend(const qn_world *world, qn_info *info, qn_entity entity) {
    qn_store *store = qn_store_of(world);
    if (world->mode_ == QN_MODE_SYSTEM || world->core_->root.mode_ == QN_MODE_LOCKED) {
        return;
    }
    if (world->mode_ == QN_MODE_LOOP && qn_loans_run_is_open(store)) {
        qn_loans_lend_to_run(store, info);
    } else {
        qn_loans_lend(store, info, entity, qn_write_tick(world));
    }
}

#endif
