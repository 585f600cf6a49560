// Laying out the rows of a query that is sorted, runs parents first or reads from targets.
#ifndef QUOIN_QUERY_MATCH_PLAN_H
#define QUOIN_QUERY_MATCH_PLAN_H

#include "query/match/matcher.h"

// Keeps the old plan if that still holds. Fails only for lack of memory.
bool qn_plan_make(qn_matcher *matcher);
void qn_plan_free(const qn_heap *heap, qn_plan *plan);

#endif
