// Laying out the rows of a query that is sorted, runs parents first or reads from targets.
//
// The candidates are gathered as spans with a key each, which is a field or a depth. The spans are
// sorted by it, stably, and then what their rows fetch from targets is looked up. Where the
// candidates are whole tables, their depths and targets come from a cache; see row_cache.h.
#ifndef QUOIN_QUERY_MATCH_ORDER_PLAN_H
#define QUOIN_QUERY_MATCH_ORDER_PLAN_H

#include "query/match/matcher.h"

// Keeps the old plan if that still holds. Fails only for lack of memory.
bool qn_plan_make(qn_matcher *matcher);
void qn_plan_free(const qn_heap *heap, qn_plan *plan);

// The random stream that shuffled queries draw from.
#define QN_SHUFFLE_STREAM "quoin.shuffle"

#endif
