// Making one system from its descriptor, and checking its queries against each other.
#ifndef QUOIN_SCHEDULE_SYSTEM_H
#define QUOIN_SCHEDULE_SYSTEM_H

#include "schedule/scheduler.h"
#include "schedule/system_lists.h"

// A system that is in no schedule and has no `release` yet, or null after reporting why not.
qn_system *qn_system_create(qn_world *world, const qn_system_desc *desc,
                            const qn_system_lists *lists);
void qn_system_destroy(qn_core *core, qn_system *system);

// Refuses, and reports, a system whose queries conflict or do not suit being parallel.
qn_status qn_system_check(const qn_world *world, const qn_system *system);

#endif
