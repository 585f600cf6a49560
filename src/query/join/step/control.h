// The steps of the operators that are made of others, and of meters.
#ifndef QUOIN_QUERY_JOIN_STEP_CONTROL_H
#define QUOIN_QUERY_JOIN_STEP_CONTROL_H

#include "query/join/operator.h"

bool qn_step_sequence(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_union(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_exists(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_not(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_distinct(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_meter(qn_execution *run, const qn_operator *op, bool again);

#endif
