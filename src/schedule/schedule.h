// A schedule: systems in one order.
//
// Sync points cut the order into segments, at whose ends the queues are applied. Within a segment,
// each system is in the first wave after all the earlier ones that it conflicts with, and the
// systems of a wave may run side by side.
#ifndef QUOIN_SCHEDULE_SCHEDULE_H
#define QUOIN_SCHEDULE_SCHEDULE_H

#include "schedule/system.h"

// A system's place in its schedule.
typedef struct qn_turn {
    qn_system *system;
    uint32_t segment;
    uint32_t wave; // counted within the segment
} qn_turn;

typedef struct qn_schedule {
    struct qn_schedule *next;
    const char *name; // null for the default one
    QN_VECTOR(qn_turn) turns;
    bool ordered;
    bool has_broken_system; // a system that cannot run, which each step tries again and reports
    bool running;
    uint64_t revision; // of the components, and
    uint64_t watching; // of who keeps stamps, when it was ordered
} qn_schedule;

// Whether components, or who watches them, have changed since the waves were worked out.
QN_INLINE bool qn_schedule_is_outdated(const qn_schedule *schedule, const qn_store *store) {
    return schedule->revision != store->infos.revision ||
           schedule->watching != store->infos.watching;
}

QN_INLINE qn_system_info qn_system_describe(const qn_system *system) {
    return (qn_system_info){system->desc.name, system->schedule->name, system->enabled,
                            system->runs,      system->last_seconds,   system->total_seconds};
}

#endif
