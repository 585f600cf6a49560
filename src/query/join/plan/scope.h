// Working out where each variable of a join is bound, and which entities it may stand for.
#ifndef QUOIN_QUERY_JOIN_PLAN_SCOPE_H
#define QUOIN_QUERY_JOIN_PLAN_SCOPE_H

#include "query/compile/binder.h"
#include "query/join/goal.h"

// Fills in the sets of variables of every goal, and what hides entities from each variable. Refuses
// a variable that is unbound, or looks misspelt.
bool qn_join_scope(qn_binder *b, qn_join *join);

#endif
