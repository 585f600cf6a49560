// A query's tables as ready batches: dense arrays of their counts and column pointers, through
// which the inlined qn_next steps. The nth batch goes with the nth span of the matcher's `tables`.
//
// They hold until the world's structure changes. After that they are filled again as a run comes to
// them, so a run that is left early does not pay for all tables.
#ifndef QUOIN_QUERY_MATCH_READY_H
#define QUOIN_QUERY_MATCH_READY_H

#include "query/match/matcher.h"

// Makes room for so many tables, as the program needs it. False if memory runs out.
bool qn_ready_reserve(qn_matcher *matcher, const qn_program *program, size_t tables);

// Lists what the matcher's program fetches from the tables, for inlined calls.
void qn_ready_list_fetches(qn_matcher *matcher);

// Fills the batches up to `end`, and perhaps some more. Not while the matcher's parts run.
void qn_ready_fill(qn_matcher *matcher, uint32_t end);

void qn_ready_free(qn_matcher *matcher);

#endif
