// Putting a schedule's systems and sets in one sequence, by `before`, `after` and their sets.
//
// A set comes just before its members, and nothing else comes among them. So an edge between two
// systems in different sets orders the two sets, or whatever holds them, that lie side by side.
#ifndef QUOIN_SCHEDULE_ORDER_SEQUENCE_H
#define QUOIN_SCHEDULE_ORDER_SEQUENCE_H

#include "schedule/scheduler.h"

// Refuses, and reports, a cycle of `before` and `after` through a system that has just been listed.
// It changes nothing.
qn_status qn_system_check_order(const qn_world *world, const qn_system *system);

// Makes the schedule's turns, without their segments and waves. It reports a failure.
qn_status qn_schedule_sequence(const qn_world *world, qn_schedule *schedule);

// Whether `before` or `after` puts one system ahead of the other.
bool qn_system_precedes(const qn_system *first, const qn_system *second);

#endif
