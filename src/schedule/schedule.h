// A schedule: systems in one order.
//
// Sync points cut the order into segments, at whose ends the queues are applied. Within a segment,
// each system is in the first wave after all the earlier ones that it conflicts with, and the
// systems of a wave may run side by side.
#ifndef QUOIN_SCHEDULE_SCHEDULE_H
#define QUOIN_SCHEDULE_SCHEDULE_H

#include "schedule/system.h"

// A quick and rough account of what systems access: a bit stands for several components. Those
// whose footprints do not clash cannot conflict.
typedef struct qn_footprint {
    uint64_t touches;
    uint64_t writes;
} qn_footprint;

// A system's or a set's place in its schedule.
typedef struct qn_turn {
    qn_system *system;
    uint32_t set;    // the turn of the set that it lies in, or QN_NO_INDEX
    uint32_t end;    // the turn after its own and all its members'
    uint32_t synced; // what the turns before this one queued must be applied before it runs
    uint32_t segment;
    uint32_t segment_end; // the turn after its segment's last
    uint32_t wave;        // counted within the segment
    uint32_t last_wave;   // of the segment's turns up to this one
    qn_footprint footprint;
} qn_turn;

typedef struct qn_schedule {
    struct qn_schedule *next;
    const char *name; // null for the default one
    QN_VECTOR(qn_turn) turns;
    bool ordered;
    bool has_broken_system; // a system that cannot run, which each step tries again and reports
    bool running;
    bool starting;                     // it is running, but has not come to its turns
    const struct qn_segment_run *runs; // of its turns, the innermost first; see segments.c
    uint64_t revision;                 // of the components, and
    uint64_t watching;                 // of who keeps stamps, when it was ordered
} qn_schedule;

// Whether components, or who watches them, have changed since the waves were worked out.
QN_INLINE bool qn_schedule_is_outdated(const qn_schedule *schedule, const qn_store *store) {
    return schedule->revision != store->infos.revision ||
           schedule->watching != store->infos.watching;
}

// Whether its turns must stay as they are.
QN_INLINE bool qn_schedule_is_in_use(const qn_schedule *schedule) {
    return schedule->running && !schedule->starting;
}

#endif
