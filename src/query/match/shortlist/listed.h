// A run's way through its shortlist.
//
// A run without one tests a stretch of rows at a time, most often a block, as it comes to them. So
// it visits an entity that its loop has made a match in a later stretch. A run with one must visit
// the same. It tests the candidates of a stretch together, and before each it looks for stamps that
// tell of new candidates. Once that has cost what a scan would, it goes on as a scan.
#ifndef QUOIN_QUERY_MATCH_SHORTLIST_LISTED_H
#define QUOIN_QUERY_MATCH_SHORTLIST_LISTED_H

#include "query/match/matcher.h"

// False for an entity that a run with that driver would not come to.
QN_INLINE bool qn_listed_locate(const qn_matcher *m, const qn_node *driver, qn_entity entity,
                                qn_candidate *candidate) {
    const qn_record_ *record = qn_record_of(&m->core->store, entity);
    if (m->verdicts.items[record->table] == QN_NO_ROW) {
        return false;
    }
    *candidate = (qn_candidate){.table = record->table, .row = record->row};
    if (driver == NULL) {
        candidate->rank = qn_pair(m->shortlist.table_ranks.items[record->table], record->row);
        return true;
    }
    candidate->rank = qn_sparse_row(driver->info->sparse, entity);
    return candidate->rank != QN_NO_INDEX;
}

// By rank. There must be room for as many again.
void qn_listed_sort(qn_candidate *candidates, size_t count);

// Moves to the next span, and returns false after the last. Or else it leaves the cursor in another
// state, before the rows that it has not come to.
bool qn_listed_next_span(qn_cursor_ *cursor);

#endif
