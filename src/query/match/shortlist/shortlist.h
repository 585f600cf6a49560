// Taking a run's candidates from indexes and spaces, where every match must be among them.
//
// The candidates are put into the order in which the run would have come to them anyway, and each
// is tested against the whole filter. So an index changes what a run costs, and nothing else. Where
// they are too many for that to pay, the run goes through its tables.
#ifndef QUOIN_QUERY_MATCH_SHORTLIST_SHORTLIST_H
#define QUOIN_QUERY_MATCH_SHORTLIST_SHORTLIST_H

#include "query/match/matcher.h"

// False for a query that no index or space could help.
QN_INLINE bool qn_shortlist_is_possible(const qn_matcher *m) {
    const qn_index_state *indexing = &m->core->indexing;
    return QN_UNLIKELY((indexing->indexes.count | indexing->spaces.count) != 0) &&
           (!m->program.structural || m->program.sorted);
}

// Brings the indexes that it may use up to date. Only on the stepping thread, while no system runs.
// This and the next fail only for lack of memory.
bool qn_shortlist_update_indexes(const qn_matcher *matcher);

// For a matcher that has been resolved and has its driver. Sets `in_use` if it has made one, or
// else may begin a lazy plan.
bool qn_shortlist_make(qn_matcher *matcher, const qn_world *world);

// Whether the next is worth a try: the query is sorted, or gives a field one value.
bool qn_shortlist_may_find_first(const qn_matcher *matcher);

// Finds the first match of a sorted query that has been resolved, without laying out the others.
// False if no index gives it cheaply. Here and below, `driver` is what a run would choose.
bool qn_shortlist_find_first(qn_matcher *matcher, const qn_world *world, const qn_node *driver,
                             qn_entity *first);

// Writes a line for each index and space that a run may use.
void qn_shortlist_explain(const qn_matcher *matcher, const qn_node *driver, qn_writer *writer);

void qn_shortlist_free(const qn_heap *heap, qn_shortlist *shortlist);

#endif
