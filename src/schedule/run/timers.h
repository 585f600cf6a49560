// The timers of fixed sets, and of systems and sets that run every so many seconds.
//
// A timer holds only the seconds since its last run, so its error does not grow with the world's
// age. It lies in the world's clock; see world/clock/clock.h.
#ifndef QUOIN_SCHEDULE_RUN_TIMERS_H
#define QUOIN_SCHEDULE_RUN_TIMERS_H

#include "schedule/system.h"
#include "world/clock/clock.h"

// A vector of the timers that the clock should have, in the order of their names.
typedef struct qn_timer_list {
    QuoinTimer *items;
    uint32_t count;
    uint32_t capacity;
    bool outdated; // a system with a timer has come or gone since it was made
} qn_timer_list;

// Makes the clock's timers those of the systems that there are. There must be a clock.
qn_status qn_timers_match_systems(qn_core *core, qn_timer_list *list, qn_system *const *systems,
                                  uint32_t system_count);

// What a timer would come to.
typedef struct qn_timer_reading {
    uint64_t periods; // that have passed
    double left;      // seconds beyond those
} qn_timer_reading;

// It changes nothing. A timer that is not in the clock stands still.
qn_timer_reading qn_timer_read(const qn_core *core, const qn_system *system, double dt);

// Puts a system's `timer_left` into the clock, if it has moved. This waits for the end of the
// segment, so that what other systems read of the clock does not depend on the threads.
void qn_timer_store(qn_core *core, qn_system *system);

double qn_timer_fraction(const qn_core *core, const qn_system *system);

#endif
