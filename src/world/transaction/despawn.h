// Despawning, and finding all that an entity owns.
#ifndef QUOIN_WORLD_TRANSACTION_DESPAWN_H
#define QUOIN_WORLD_TRANSACTION_DESPAWN_H

#include "world/observer/observer.h"

typedef enum qn_gather_order {
    QN_OWNERS_LAST,  // for a despawn
    QN_OWNERS_FIRST, // for a clone, and so without what is owned through a transient relation
} qn_gather_order;

// Adds a live entity and all that it owns to `core->gathering.entities`, each once, and marks them
// with QN_MEMBER_MARK. Whether it succeeds or not, qn_gather_end or qn_despawn_gathered must
// follow.
bool qn_gather_owned(qn_core *core, qn_entity root, qn_gather_order order);
void qn_gather_end(qn_core *core);

// The same without what it owns, whose links to it are then only cut.
bool qn_gather_alone(qn_core *core, qn_entity entity);

// The same for every entity, resources last.
bool qn_gather_all(qn_core *core);

// Claims what qn_despawn_gathered needs.
bool qn_despawn_reserve(qn_core *core);

// Raises the events of all that were gathered, and then despawns them.
void qn_despawn_gathered(qn_core *core);

// Its two halves.
void qn_despawn_farewell(qn_core *core);
void qn_despawn_commit(qn_core *core);

// How many journal entries despawning one entity takes, at most.
size_t qn_despawn_entries(const qn_store *store, qn_entity entity);

// For an entity that a restore ends: frees what is transient of it, and clears its slot's stamps
// and member bits.
void qn_despawn_transients(qn_store *store, qn_entity entity);

// Raises the events of every entity and ends every value, for a world that is about to be freed.
void qn_despawn_for_good(qn_core *core);

#endif
