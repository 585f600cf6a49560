// The steps of the operators that go through entities to which no link leads: all that pass a
// filter, or those whose field compares with a value.
#ifndef QUOIN_QUERY_JOIN_STEP_LISTS_H
#define QUOIN_QUERY_JOIN_STEP_LISTS_H

#include "query/join/operator.h"

bool qn_step_scan(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_lookup(qn_execution *run, const qn_operator *op, bool again);

#endif
