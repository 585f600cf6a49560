// Following which entities pass a filter, at a cost that follows the number of changes.
#ifndef QUOIN_MONITOR_H
#define QUOIN_MONITOR_H

#include "base.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_monitor qn_monitor;

typedef struct qn_monitor_desc {
    // A query's text, without change terms, parameters, resources or joins. Null: every entity that
    // the default filters let through.
    const char *filter;
    bool disabled_too; // as if it said allow(Disabled)
} qn_monitor_desc;

// Its memory follows the size of the world, however rarely it is polled.
// No call here is for observers, or for systems other than exclusive ones. A monitor may be
// destroyed before or after its world. Destroying null is ignored.
QN_API qn_monitor *qn_monitor_create(qn_world *world, const qn_monitor_desc *desc);
QN_API void qn_monitor_destroy(qn_monitor *monitor);

// The lists last until the next poll. A handle that a restore has revived or reissued is in both.
typedef struct qn_turnover {
    const qn_entity *left; // dead, or no longer passing
    size_t left_count;
    const qn_entity *entered;
    size_t entered_count;
} qn_turnover;

// Gives the difference from the last poll. With `afresh`, every entity that passes counts as having
// entered. A poll that fails loses nothing.
QN_API qn_status qn_monitor_poll(qn_monitor *monitor, bool afresh, qn_turnover *turnover);

// Zero unless the entity passed at the last poll. Otherwise it names that stay within the filter:
// its slot, and in place of the generation how many stays the slot has begun.
QN_API uint64_t qn_monitor_stay(const qn_monitor *monitor, qn_entity entity);

QN_END_DECLARATIONS

#endif
