// From the body of a diff to a plan.
#ifndef QUOIN_STATE_DIFF_READ_PARSE_H
#define QUOIN_STATE_DIFF_READ_PARSE_H

#include "state/diff/read/plan.h"

// Leaves its failure in `plan->in`.
bool qn_diff_parse(qn_diff_plan *plan);

#endif
