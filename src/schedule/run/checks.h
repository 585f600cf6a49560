// The debug checks of a running system: access that it did not declare, and unmarked writes.
#ifndef QUOIN_SCHEDULE_RUN_CHECKS_H
#define QUOIN_SCHEDULE_RUN_CHECKS_H

#include "schedule/system.h"

void qn_checks_install(qn_system_part *part);

// While the guard is on, it is a fault for a system to reach a value through the root.
void qn_checks_guard_root(qn_core *core, bool on);

// After a part has run: reports the rows that it changed without marking them.
void qn_checks_finish(qn_system_part *part);

#endif
