// The steps of the operators that follow links.
#ifndef QUOIN_QUERY_JOIN_STEP_LINKS_H
#define QUOIN_QUERY_JOIN_STEP_LINKS_H

#include "query/join/operator.h"

bool qn_step_has_link(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_reaches(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_follow(qn_execution *run, const qn_operator *op, bool again);
bool qn_step_closure(qn_execution *run, const qn_operator *op, bool again);

#endif
