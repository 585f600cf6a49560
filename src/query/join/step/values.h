// The steps of the operators that test one entity, or compare the values of two.
#ifndef QUOIN_QUERY_JOIN_STEP_VALUES_H
#define QUOIN_QUERY_JOIN_STEP_VALUES_H

#include "query/join/operator.h"

bool qn_step_filter(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_compare(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_assign(qn_execution *run, const qn_operator *op, bool again);

// Reads the left side of a comparison, or the right, which is no field of a relation's links. False
// if the entity lacks the field.
bool qn_goal_read(const qn_execution *run, const qn_goal *goal, bool right, qn_scalar *result);

#endif
