// A system's turn in a world that is a shard. There each system is a segment of its own.
#ifndef QUOIN_SCHEDULE_RUN_SHARD_H
#define QUOIN_SCHEDULE_RUN_SHARD_H

#include "schedule/system.h"

// Catches up as far as the system needs. If that fails, it must not run.
qn_status qn_shard_begin_system(qn_core *core, qn_system *system);

// Makes a failure of the system the shard's, so that all the others hear of it.
qn_status qn_shard_end_system(qn_core *core, qn_system *system, qn_status status);

// Applies what the step has posted, and fails if any shard has.
qn_status qn_shard_end_step(qn_core *core, qn_status status);

#endif
