// The plan of a sorted query, laid out from an index only as far as its loop gets.
//
// A sorted run visits what matched when it began, in the order of that moment. The index keeps the
// values of that moment until it is next brought up to date. If a run is still open then, the rest
// is laid out first. So this serves a query that compares no field but the one that it sorts by.
#ifndef QUOIN_QUERY_MATCH_ORDER_LAZY_PLAN_H
#define QUOIN_QUERY_MATCH_ORDER_LAZY_PLAN_H

#include "query/match/matcher.h"

// For a sorted query whose indexes are up to date.
bool qn_lazy_plan_suits(qn_matcher *matcher, const qn_world *world);

// In place of qn_plan_make. The walk must have been narrowed by the filter's comparisons. Only this
// can fail, for lack of memory.
bool qn_lazy_plan_begin(qn_matcher *matcher, const qn_world *world, qn_index *index,
                        qn_sorted_walk walk);

// How many spans a run may go through. That is more than `passed` unless there are no more.
uint32_t qn_lazy_plan_extend(qn_matcher *matcher, uint32_t passed);

// Lets go of the index, after laying out the rest if any run needs it.
void qn_lazy_plan_finish(qn_matcher *matcher);

// Lets go of the index, where no run can go on.
void qn_lazy_plan_abandon(qn_lazy_plan *lazy);

// For each run of a sorted query that is not shared.
void qn_lazy_plan_open_run(qn_cursor_ *cursor);
void qn_lazy_plan_close_run(qn_cursor_ *cursor);

#endif
