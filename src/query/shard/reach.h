// How far a query looks from its matches, in a world that is a shard.
#ifndef QUOIN_QUERY_SHARD_REACH_H
#define QUOIN_QUERY_SHARD_REACH_H

#include "query/match/matcher.h"

// Has ghosts carry what a bound query reads of other entities, and says whether it reads any.
bool qn_reach_share(const qn_matcher *matcher);

// Refuses a query whose results could depend on where the borders lie. Only after a catching up,
// since that finds out which relations cross them.
bool qn_reach_check(const qn_matcher *matcher, const qn_world *world);

#endif
