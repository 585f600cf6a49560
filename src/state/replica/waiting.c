#include "state/replica/waiting.h"

#include "state/wire/id_map.h"

bool qn_waiting_open(const qn_world *world, qn_waiting *waiting) {
    qn_waiting_free(world, waiting);
    waiting->referrers = qn_referrers_create(world);
    return waiting->referrers != NULL;
}

void qn_waiting_free(const qn_world *world, qn_waiting *waiting) {
    qn_referrers_destroy(waiting->referrers);
    waiting->referrers = NULL;
    qn_vector_free(world, &waiting->woken);
    qn_vector_free(world, &waiting->wakeups);
    qn_id_map_free(world, &waiting->newest);
}

static bool wake_one(const qn_world *world, qn_waiting *waiting, qn_referrer referrer,
                     uint64_t target) {
    uint64_t key = qn_referrer_key(referrer);
    uint32_t newest = qn_id_map_number(&waiting->newest, key);
    // A value that names the target many times is woken once.
    if (newest != 0 && waiting->wakeups.items[newest - 1].target == target) {
        return true;
    }
    if (!qn_vector_reserve_more(world, &waiting->woken, 1) ||
        !qn_vector_reserve_more(world, &waiting->wakeups, 1) ||
        !qn_id_map_put(world, &waiting->newest, key, waiting->wakeups.count + 1)) {
        return false;
    }
    qn_vector_append(&waiting->wakeups, (qn_wakeup){target, newest});
    if (newest == 0) {
        qn_vector_append(&waiting->woken, referrer);
    }
    return true;
}

bool qn_waiting_wake(const qn_world *world, qn_waiting *waiting, uint64_t target) {
    qn_referrer referrer;
    for (uint32_t at = 0; qn_referrers_next(waiting->referrers, target, &at, &referrer);) {
        if (!wake_one(world, waiting, referrer, target)) {
            return false;
        }
    }
    return true;
}

void qn_waiting_settle(qn_waiting *waiting) {
    for (uint32_t i = 0; i < waiting->woken.count; i++) {
        qn_id_map_set(&waiting->newest, qn_referrer_key(waiting->woken.items[i]), 0);
    }
    waiting->woken.count = 0;
    waiting->wakeups.count = 0;
}

const qn_wakeup *qn_waiting_first(const qn_waiting *waiting, qn_referrer referrer) {
    uint32_t newest = qn_id_map_number(&waiting->newest, qn_referrer_key(referrer));
    return newest == 0 ? NULL : &waiting->wakeups.items[newest - 1];
}
