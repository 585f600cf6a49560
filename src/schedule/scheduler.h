// A world's systems and schedules, and the threads that run them.
#ifndef QUOIN_SCHEDULE_SCHEDULER_H
#define QUOIN_SCHEDULE_SCHEDULER_H

#include "schedule/module/possessions.h"
#include "schedule/run/pool.h"
#include "schedule/run/timers.h"
#include "schedule/run/waves.h"

typedef struct qn_scheduler {
    qn_core *core;
    QN_VECTOR(qn_system *) systems; // and sets, in the order added
    QN_VECTOR(qn_system *) by_name; // a hash table of chains; its `count` is its size
    qn_map mentions;                // by a name's hash: how often it stands in `before` or `after`
    qn_timer_list timers;
    qn_state_list states;
    QN_VECTOR(qn_module *) modules;
    qn_holdings holdings;
    qn_schedule schedules; // the default one, and the others after it
    bool any_retired;
    bool any_unheard; // see guests.h
    bool timing;
    qn_thread_pool *pool; // null with one thread, or with the host's job system
    qn_waves waves;
} qn_scheduler;

// The world's scheduler, which is made when it is first needed. Null if memory runs out.
qn_scheduler *qn_scheduler_make(qn_core *core);

// A named schedule that is not in the scheduler's list yet. It is one block of the heap.
qn_schedule *qn_schedule_create(const qn_heap *heap, const char *name);

// Null if it does not exist. Null and "" are the default one.
qn_schedule *qn_scheduler_find(qn_scheduler *scheduler, const char *name);

// The same, with a report.
qn_schedule *qn_scheduler_need(const qn_world *world, const char *name);

// Has every schedule put in order again before it next runs.
void qn_scheduler_outdate(qn_scheduler *scheduler);

#endif
