// Running a stretch of a schedule's turns, segment by segment.
#ifndef QUOIN_SCHEDULE_RUN_SEGMENTS_H
#define QUOIN_SCHEDULE_RUN_SEGMENTS_H

#include "schedule/scheduler.h"

// Runs the turns from `first` up to `end`, among which is the whole of any set that begins there.
// A failure does not stop it; the first is returned.
qn_status qn_turns_run(qn_core *core, qn_schedule *schedule, uint32_t first, uint32_t end,
                       double dt);

// Runs the set that has this turn, whatever its timer and the sets around it say.
qn_status qn_turns_run_set(qn_core *core, qn_schedule *schedule, uint32_t turn, double dt);

// Whether the set that has this turn, or any of its members, is running just now.
bool qn_turns_set_is_running(const qn_schedule *schedule, uint32_t turn);

#endif
