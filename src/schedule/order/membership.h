// Which set each system lies in. A member names its set, and finds it anew whenever sets change.
#ifndef QUOIN_SCHEDULE_ORDER_MEMBERSHIP_H
#define QUOIN_SCHEDULE_ORDER_MEMBERSHIP_H

#include "schedule/scheduler.h"

// Checks a new system or set against the sets that there are, and gives the name of the schedule
// that it belongs to. That is `*schedule` unless something else decides it. It reports a refusal.
qn_status qn_membership_check(const qn_world *world, const qn_system *system,
                              const char **schedule);

// Refuses, and reports, a set that has just been listed if its members do not fit where it lies.
qn_status qn_membership_check_members(const qn_world *world, const qn_system *set);

#endif
