// References that wait for their target.
//
// A reference to an entity that the receiver lacks is null there, and a link to one is not made. So
// when an entity comes or goes, the values that refer to it must be written again. A client does
// that itself, as its entities arrive in any order. For a diff reader the writer's selection does
// it, by sending those values again.
#ifndef QUOIN_STATE_REPLICA_WAITING_H
#define QUOIN_STATE_REPLICA_WAITING_H

#include "sdk/world_memory.h"

#include <quoin/id_map.h>

// That one of a value's targets has come or gone.
typedef struct qn_wakeup {
    uint64_t target;
    uint32_t next; // of the same value, counted from one
} qn_wakeup;

typedef struct qn_waiting {
    qn_referrers *referrers; // the owner notes and forgets its values' references here

    // Since it was last settled.
    QN_VECTOR(qn_referrer) woken; // each once
    QN_VECTOR(qn_wakeup) wakeups;
    qn_id_map newest; // from a referrer to its last wakeup
} qn_waiting;

// Makes an empty one, over what it held. On failure it can only be opened again or freed.
QN_API bool qn_waiting_open(const qn_world *world, qn_waiting *waiting);
QN_API void qn_waiting_free(const qn_world *world, qn_waiting *waiting);

// Wakes the values that refer to a target, at a cost that follows their references to it.
QN_API bool qn_waiting_wake(const qn_world *world, qn_waiting *waiting, uint64_t target);

// Forgets who was woken, and keeps the references.
QN_API void qn_waiting_settle(qn_waiting *waiting);

// A value's wakeups, and then null. They last until the next waking.
QN_API const qn_wakeup *qn_waiting_first(const qn_waiting *waiting, qn_referrer referrer);

QN_INLINE const qn_wakeup *qn_waiting_next(const qn_waiting *waiting, const qn_wakeup *wakeup) {
    return wakeup->next == 0 ? NULL : &waiting->wakeups.items[wakeup->next - 1];
}

#define QN_FOR_WAKEUPS(wakeup, waiting, referrer)                                       \
    for (const qn_wakeup *wakeup = qn_waiting_first(waiting, referrer); wakeup != NULL; \
         wakeup = qn_waiting_next(waiting, wakeup))

// Equal for two referrers that are the same.
QN_INLINE uint64_t qn_referrer_key(qn_referrer referrer) {
    return qn_pair(referrer.part, qn_entity_slot(referrer.entity));
}

#endif
