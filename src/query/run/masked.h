// Masked runs, whose batches go on past the rows that do not match.
//
// Such a run tests its tables many blocks at a time, and a batch is those blocks with their masks.
// Where that cannot be done, it hands out the stretches of an ordinary run, with every row
// selected.
#ifndef QUOIN_QUERY_RUN_MASKED_H
#define QUOIN_QUERY_RUN_MASKED_H

#include "query/match/spans.h"

// Makes a run that has just begun a masked one.
void qn_masked_begin(qn_cursor_ *cursor);

// Whether a run that has just begun would have longer batches if it were masked.
bool qn_masked_would_help(const qn_cursor_ *cursor);

// In place of qn_spans_next.
uint32_t qn_masked_next(qn_cursor_ *cursor);

// How many rows match, for a cursor that qn_spans_begin has set, and which this uses up.
size_t qn_masked_count(qn_cursor_ *cursor);

// Each is for a masked batch of `count` rows.
void qn_masked_list(const qn_cursor_ *cursor, size_t count, qn_row_list *list);
void qn_masked_spread(const qn_cursor_ *cursor, size_t count, qn_mask *mask);

// Stamps the selected rows of a batch that has gaps, and begins at the track's row `first`.
void qn_masked_mark(const qn_cursor_ *cursor, size_t count, qn_track *track, uint32_t first,
                    uint32_t tick);

#endif
