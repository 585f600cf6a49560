// What a join works out before a run. Each step reports its failure to `world`.
#ifndef QUOIN_QUERY_JOIN_PREPARE_H
#define QUOIN_QUERY_JOIN_PREPARE_H

#include "query/match/matcher.h"

// Brings the indexes and spaces that it uses up to date. Only on the stepping thread.
bool qn_join_refresh(const qn_matcher *matcher, const qn_world *world);

// Works out its parameters.
bool qn_join_resolve(qn_matcher *matcher, const qn_world *world);

#endif
