// Keeping the level and the targets of each row of a query's tables up to date.
//
// The trails say which entities have moved and whose links have changed, so an update costs what
// those changes touch. When that would be more than looking at every row, or a trail is broken, it
// looks at every row. Either way the result follows from the world's state alone, and never from
// the changes that led there.
#ifndef QUOIN_QUERY_MATCH_ORDER_ROW_CACHE_H
#define QUOIN_QUERY_MATCH_ORDER_ROW_CACHE_H

#include "query/match/matcher.h"

// Whether the trails tell of every change to the program's order and targets.
bool qn_row_cache_suits(const qn_matcher *matcher);

// Keeps the trails that the cache reads going. Only on the stepping thread. Both of these fail only
// for lack of memory.
bool qn_row_cache_follow(qn_matcher *matcher);
bool qn_row_cache_update(qn_matcher *matcher);

void qn_row_cache_free(const qn_heap *heap, qn_row_cache *cache);

// The end of the stretch of rows that have the same level as this one.
uint32_t qn_row_cache_stretch_end(const qn_row_cache *cache, const qn_region *region, uint32_t row);

typedef struct qn_row_range {
    uint32_t first;
    uint32_t end;
} qn_row_range;

// The first long stretch among these rows for which each inherited fetch gives one value. If there
// is none, an empty one at their end.
qn_row_range qn_row_cache_next_shared(const qn_row_cache *cache, const qn_region *region,
                                      qn_row_range rows);

#endif
