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
#ifndef QUOIN_SCHEDULE_WAVES_H
#define QUOIN_SCHEDULE_WAVES_H

#include "schedule/scheduler.h"

bool qn_waves_init(qn_waves *waves);
void qn_waves_free(const qn_heap *heap, qn_waves *waves);

void qn_waves_run(qn_scheduler *scheduler, const qn_turn *turns, uint32_t count, float dt);

// The two hooks of a part's qn_scope.
void qn_waves_await_turn(const qn_world *world);
bool qn_waves_run_alone(const qn_world *world, bool (*job)(qn_core *core));

#endif
