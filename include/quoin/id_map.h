// Looking things up by id, at either end of a protocol. Link with quoin-state.
//
// Both tables live in a world's memory: free them before it, and use each on one thread at a time.
// A call that returns false for want of memory has reported that, and has changed nothing.
#ifndef QUOIN_ID_MAP_H
#define QUOIN_ID_MAP_H

#include "base.h"

QN_BEGIN_DECLARATIONS

// From any key to a value other than zero. Zeroed, it is empty.
typedef struct qn_id_map {
    struct qn_id_table *table;
    size_t count;
    size_t capacity;
} qn_id_map;

// Zero if the key is absent.
QN_API uint64_t qn_id_map_get(const qn_id_map *map, uint64_t key);

// Makes room for `more` new keys.
QN_API bool qn_id_map_reserve(const qn_world *world, qn_id_map *map, size_t more);

// Zero removes the key. A new key needs room; without it this may return false, and reports
// nothing.
QN_API bool qn_id_map_set(qn_id_map *map, uint64_t key, uint64_t value);

// Leaves it empty, and fit for use.
QN_API void qn_id_map_free(const qn_world *world, qn_id_map *map);

// Which values refer to which targets, so that they can be revisited when a target comes or goes.
typedef struct qn_referrers qn_referrers;

// A value, by its entity and a number such as that of its item in a schema. Two are the same if
// their numbers and their entities' slots are.
typedef struct qn_referrer {
    uint64_t entity;
    uint32_t part;
} qn_referrer;

// Null on failure. Destroying null is ignored.
QN_API qn_referrers *qn_referrers_create(const qn_world *world);
QN_API void qn_referrers_destroy(qn_referrers *referrers);

// After this has succeeded, the next note cannot fail.
QN_API bool qn_referrers_reserve(qn_referrers *referrers);
QN_API bool qn_referrers_note(qn_referrers *referrers, qn_referrer referrer, uint64_t target);

// Drops all of a value's references, at a cost that follows their number.
QN_API void qn_referrers_forget(qn_referrers *referrers, qn_referrer referrer);

// Gives a referrer for each reference to the target, newest first, and then false. Start `cursor`
// at zero, and again after any note or forgetting.
QN_API bool qn_referrers_next(const qn_referrers *referrers, uint64_t target, uint32_t *cursor,
                              qn_referrer *referrer);

QN_END_DECLARATIONS

#endif
