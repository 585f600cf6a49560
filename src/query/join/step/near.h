// The steps of the operators that search a space.
#ifndef QUOIN_QUERY_JOIN_STEP_NEAR_H
#define QUOIN_QUERY_JOIN_STEP_NEAR_H

#include "query/join/operator.h"

bool qn_step_is_near(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_neighbours(qn_execution *run, const qn_operator *op, bool again);

#endif
