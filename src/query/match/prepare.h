// What a query works out before a run. Each step reports its failure to `world`.
#ifndef QUOIN_QUERY_MATCH_PREPARE_H
#define QUOIN_QUERY_MATCH_PREPARE_H

#include "query/match/matcher.h"

// Binds it again if need be, lists its tables and finds the entities that it names. Only on the
// stepping thread.
bool qn_matcher_refresh(qn_matcher *matcher, const qn_world *world);

// Works out parameters and transitive terms. It changes nothing outside the matcher.
bool qn_matcher_resolve(qn_matcher *matcher, const qn_world *world);

// The term that a run would take its candidates from just now, or null for the tables.
const qn_node *qn_matcher_choose_driver(const qn_matcher *matcher);

// Resolves, then chooses where the spans come from, and makes the plan if there is to be one.
bool qn_matcher_prepare(qn_matcher *matcher, const qn_world *world);

// Whichever of those a query that is about to be used needs. Refuses one that is not the running
// system's.
bool qn_query_ready(const qn_query *query, bool for_run);

#endif
