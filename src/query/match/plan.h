// Laying out the rows of a query that is sorted, runs parents first or reads from targets.
//
// The candidates are gathered as spans with a key each, which is a field or a depth. The spans are
// sorted by it, stably, and then what their rows fetch from targets is looked up. Where the
// candidates are whole tables, their depths and targets come from a cache; see row_cache.h.
#ifndef QUOIN_QUERY_MATCH_PLAN_H
#define QUOIN_QUERY_MATCH_PLAN_H

#include "query/match/matcher.h"

// Keeps the old plan if that still holds. Fails only for lack of memory.
bool qn_plan_make(qn_matcher *matcher);
// Whether a sorted plan begins a new span with its row of that number, whatever row came before. A
// lazy plan can hand a span out only once it is complete, and so none may be long at first.
QN_INLINE bool qn_plan_cuts_before(size_t number) {
    return number >= QN_BLOCK && (number & (number - 1)) == 0;
}

// Sets `digest`, for spans that are complete.
void qn_plan_digest(qn_plan *plan);

void qn_plan_free(const qn_heap *heap, qn_plan *plan);

#endif
