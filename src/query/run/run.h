// Starting a run, for the scheduler.
#ifndef QUOIN_QUERY_RUN_RUN_H
#define QUOIN_QUERY_RUN_RUN_H

#include "query/match/spans.h"

// As qn_query_iter, in place. For a null query the run is over before it starts, but has a world.
void qn_run_begin(qn_iter *it, const qn_query *query, qn_world *world);

// Declares that the pointers which a run of a query has handed out are no longer in use.
void qn_run_end_lending(qn_iter *it);

// Leaves a run as if it had reached its end, so that it consumes its changes. Returns false.
bool qn_run_finish(qn_iter *it);

// One share of a divided run: from a row of one span up to a row of another.
typedef struct qn_share {
    uint32_t first_span;
    uint32_t end_span;
    uint32_t first_row;
    uint32_t end_row;
} qn_share;

// Moves a zeroed share on to the next of a prepared matcher, of about `grain` candidates, a
// multiple of QN_BLOCK. False after the last.
bool qn_share_next(qn_matcher *matcher, uint32_t grain, qn_share *share);

// Narrows a run that has just begun.
void qn_run_narrow(qn_iter *it, qn_share share);

#endif
