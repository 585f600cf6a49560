// Going through the results of a join: for each entity that passes the query's filter, in the order
// of an ordinary run, those that its plan gives.
//
// A batch's own values are arrays, so where it has any, it ends when a match comes again.
#ifndef QUOIN_QUERY_JOIN_RESULTS_H
#define QUOIN_QUERY_JOIN_RESULTS_H

#include "query/join/workspace.h"
#include "query/match/spans.h"

// In place of qn_spans_next, setting all of the iterator's batch. False after the last, and on a
// failure, which it reports and leaves in `it->status`.
bool qn_join_next(qn_iter *it);

// Has a run that has just begun hand out its results in rounds; see rounds.h. Its batches then have
// gaps, as those of a masked run do. False after reporting a failure.
bool qn_join_begin_rounds(qn_cursor_ *cursor);

// The number of results, for a cursor that qn_spans_begin has set. Zero on a failure, which it
// reports to `world`.
size_t qn_join_count(const qn_cursor_ *cursor, const qn_world *world);

// For an entity that passes the filter. `cursor`, unless null, gets its first result as a batch.
qn_match qn_join_match(qn_matcher *matcher, const qn_world *world, qn_entity entity,
                       qn_cursor_ *cursor);

// What a fetch of a variable gives for the rows of the cursor's batch. Null if the run has lost its
// workspace, which is reported.
const qn_join_column *qn_join_column_of(const qn_cursor_ *cursor, const qn_binding *binding);

// Gives back the cursor's workspace.
void qn_join_end(qn_cursor_ *cursor);

#endif
