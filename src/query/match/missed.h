// The changes that a query did not see because a tag such as Disabled hid their entities.
//
// A run consumes all stamps, so it first notes those of hidden entities. A log says when one of
// them loses its tag. The next run then has that entity among its rows, if it matches with the
// noted changes counted as new. A change that the query did see is not noted, so it is never seen
// twice.
#ifndef QUOIN_QUERY_MATCH_MISSED_H
#define QUOIN_QUERY_MATCH_MISSED_H

#include "query/match/matcher.h"

// For a run that consumes the changes after `since`, on the stepping thread. False if
// memory runs out, and then the run must not consume them.
bool qn_missed_note(qn_matcher *matcher, uint32_t since);

// Forgets what was missed of the entities that a run has now had. It touches only the matcher.
void qn_missed_consume(qn_matcher *matcher);

// Finds the entities that have come out of hiding, on the stepping thread. False if memory runs
// out.
bool qn_missed_refresh(qn_matcher *matcher);

// Lists in `missed.due` those of them that match only through what was missed. Likewise.
bool qn_missed_list_due(qn_matcher *matcher);

// Whether a live entity passes the filter, if what was missed of it counts as new.
bool qn_missed_matches(const qn_matcher *matcher, qn_entity entity);

void qn_missed_free(qn_matcher *matcher);

#endif
