// The spaces and indexes that a system searches, which it sees as they were when it began.
#ifndef QUOIN_SCHEDULE_RUN_SEARCHES_H
#define QUOIN_SCHEDULE_RUN_SEARCHES_H

#include "schedule/system.h"

// Brings those up to date, just before the system runs. False if memory runs out.
bool qn_system_update_searches(qn_core *core, const qn_system *system);

// The name of a component that `a` searches and which keeps `b` from running beside it, or null.
const char *qn_search_conflict(const qn_system *a, const qn_system *b);

#endif
