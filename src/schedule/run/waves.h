// Running a segment's systems on several threads, wave by wave.
//
// Two things cannot be done side by side, and hold up the part that asks for them:
//
// - Taking a handle. To get the one that a single thread would, a part waits until all that comes
//   before it in the schedule has ended. Some of that may be in a later wave, which the stepping
//   thread then runs early. That is safe: a system that conflicted with an earlier one would be in
//   a later wave than it, so nothing that is under way does.
// - Changing what all threads read, such as the name index. That waits until every other part has
//   ended or is held up too.
#ifndef QUOIN_SCHEDULE_RUN_WAVES_H
#define QUOIN_SCHEDULE_RUN_WAVES_H

#include "schedule/schedule.h"

// A segment that is running on several threads. `lock` guards all that follows it,
// and each part's `progress`. The counts are also looked at without it, as a hint.
typedef struct qn_waves {
    qn_core *core;
    qn_jobs jobs;
    qn_mutex heap_lock; // for the allocator and the error handler

    const qn_turn *turns;
    uint32_t turn_count;
    double dt;
    bool timed;

    qn_mutex lock;
    qn_condition changed;
    QN_VECTOR(qn_system_part *) tasks; // the parts of this wave that any thread may run
    uint32_t next_task;
    uint32_t free_tasks; // how many of them cannot be held up by what the stepping thread must run
    uint32_t attended;   // whether that thread has come back from starting the others
    uint32_t running;    // parts that have started and not ended,
    uint32_t waiting;    // and those of them that are held up
    uint32_t first_turn; // all before this part of this turn has ended
    uint32_t first_part;
} qn_waves;

bool qn_waves_init(qn_waves *waves, qn_core *core);
void qn_waves_free(qn_waves *waves);

// Runs the turns of one segment, none of which is exclusive.
void qn_waves_run(qn_waves *waves, const qn_turn *turns, uint32_t count, double dt, bool timed);

#endif
