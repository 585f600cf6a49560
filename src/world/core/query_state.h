// What a world keeps for its queries, which lie in a later layer and leave these hooks with it.
#ifndef QUOIN_WORLD_CORE_QUERY_STATE_H
#define QUOIN_WORLD_CORE_QUERY_STATE_H

#include "base/map.h"
#include "storage/sparse.h"

// One kind of change to one component, which a query asks for.
typedef struct qn_change_watch {
    qn_info *info;
    qn_track_kind kind;
} qn_change_watch;

// The changes of hidden entities that a query has passed over; see query/match/missed.h.
typedef struct qn_missed_changes {
    qn_map entities; // to a bit for each change term; it never gives up space
    bool look_again; // any of them may have come out of hiding
} qn_missed_changes;

// A query as a reader of changes.
typedef struct qn_reader {
    uint64_t id; // never given twice in a world
    uint32_t *seen;
    qn_missed_changes *missed;
    const qn_change_watch *watchers;
    uint32_t watcher_count;
} qn_reader;

typedef struct qn_query_state {
    struct qn_matcher *first;
    uint64_t made; // ever
    // Both are null until there is a query.
    void (*free_all)(struct qn_core *core);
    void (*each_system_reader)(struct qn_core *core,
                               void (*visit)(const qn_reader *reader, void *context),
                               void *context);
} qn_query_state;

#endif
