// The despawns of a transaction, and the end of all entities with their world.
#ifndef QUOIN_WORLD_TRANSACTION_DESPAWN_H
#define QUOIN_WORLD_TRANSACTION_DESPAWN_H

#include "world/transaction/gather.h"

// The steps of a transaction for the entities that were gathered. The commit ends the gathering.
bool qn_despawn_reserve(qn_core *core);
void qn_despawn_notify(qn_core *core);
void qn_despawn_commit(qn_core *core);

// The tables whose rows cannot just be dropped.
#define QN_DESPAWN_NEEDS_CARE (QN_FLAG_OWNS | QN_FLAG_LOGGED | QN_FLAG_RESOURCE_TAG)

// Frees the row and the slot of an entity whose values have been ended.
QN_INLINE void qn_despawn_release(qn_store *store, qn_table *table, qn_entity entity,
                                  uint32_t row) {
    qn_table_close(store, table, row);
    qn_slots_release(store, entity);
    store->slots.alive--;
}

// How many journal entries despawning one entity takes, at most.
size_t qn_despawn_entries(const qn_store *store, qn_entity entity);

// For an entity that a restore ends: frees what is transient of it, and clears its slot's stamps
// and member bits.
void qn_despawn_transients(qn_store *store, qn_entity entity);

// Raises the events of every entity and ends every value, for a world that is about to be freed.
void qn_despawn_for_good(qn_core *core);

#endif
