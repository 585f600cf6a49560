// Turning a join's goals into operators.
//
// Each goal is tested as soon as its variables are bound, and the next variable is bound by the
// cheapest term that can. Goals that lead to no fetched variable are tried only until they hold
// once. Where a variable that is not fetched leads to one that is, the entities of the latter are
// gathered first, one variable at a time, so that no result comes twice and no set outgrows the
// world.
#ifndef QUOIN_QUERY_JOIN_PLAN_PLANNER_H
#define QUOIN_QUERY_JOIN_PLAN_PLANNER_H

#include "query/compile/binder.h"
#include "query/join/goal.h"

// Makes the plan and the shortcuts of a join whose variables have been scoped.
bool qn_join_plan(qn_binder *b, qn_join *join);

#endif
