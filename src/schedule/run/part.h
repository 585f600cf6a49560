// One run of one system: getting its parts ready, running each, and gathering what they did.
#ifndef QUOIN_SCHEDULE_RUN_PART_H
#define QUOIN_SCHEDULE_RUN_PART_H

#include "schedule/system.h"

// On the stepping thread, once all that the system waits for has run. It leaves `part_count` zero
// for a system that is skipped, also after a failure.
void qn_system_begin(qn_core *core, qn_system *system, double dt);

// Between turns: allocates what qn_system_begin would. False after reporting that memory ran out.
bool qn_system_reserve(qn_core *core, qn_system *system);

// On any thread.
void qn_part_run(qn_system_part *part, bool timed);

// On the stepping thread, after all of its parts. Returns the step's `status` so far, or else the
// run's first failure.
qn_status qn_system_end(qn_core *core, qn_system *system, qn_status status);

#endif
