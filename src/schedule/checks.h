// The debug checks of a running system: access that it did not declare, and unmarked writes.
#ifndef QUOIN_SCHEDULE_CHECKS_H
#define QUOIN_SCHEDULE_CHECKS_H

#include "schedule/scheduler.h"

void qn_checks_install(qn_system_part *part);

// After a part has run: reports the rows that it changed without marking them.
void qn_checks_finish(qn_system_part *part);

#endif
