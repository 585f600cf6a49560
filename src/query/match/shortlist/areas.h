// Finding the entities that pass a term on a space, before a run; see compile/area.h.
#ifndef QUOIN_QUERY_MATCH_SHORTLIST_AREAS_H
#define QUOIN_QUERY_MATCH_SHORTLIST_AREAS_H

#include "query/match/matcher.h"

// Gives the term's numbers, with its parameters filled in. A failure leaves a message.
bool qn_area_read_numbers(const qn_matcher *matcher, const qn_clause *term, double *numbers,
                          qn_error *error);

// Both report their failure to `world`.

// Brings the term's space up to date. Only on the stepping thread, while no system runs.
bool qn_area_update_space(const qn_matcher *matcher, const qn_node *node, const qn_world *world);

// In a system it takes the space as it is, and otherwise brings it up to date first.
bool qn_area_resolve(const qn_matcher *matcher, const qn_node *node, const qn_world *world);

#endif
