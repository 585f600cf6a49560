// What a matcher keeps of the candidates that indexes and spaces give it; see shortlist.h.
#ifndef QUOIN_QUERY_MATCH_SHORTLIST_SHORTLIST_STATE_H
#define QUOIN_QUERY_MATCH_SHORTLIST_SHORTLIST_STATE_H

#include "base/heap.h"

typedef struct qn_candidate {
    uint64_t rank; // its place in the order in which the query would come to it otherwise
    uint32_t table;
    uint32_t row;
} qn_candidate;

typedef struct qn_shortlist {
    bool in_use;
    uint32_t edition;                   // rises each time that it is made
    QN_VECTOR(qn_candidate) candidates; // and as many again, for sorting
    QN_VECTOR(uint32_t) table_ranks;    // by table
    uint64_t listing;                   // of the store and plus one, for `table_ranks`

    // The components whose indexes gave candidates. A value with a stamp above `since` may have
    // been written after that. The stamps are void once the store's `era` or `watching` is another.
    QN_VECTOR(const struct qn_info *) indexed;
    uint32_t since;
    uint32_t quiet_up_to; // nothing has been written while no `newest_change` is above this
    uint32_t era;
    uint64_t watching;
} qn_shortlist;

#endif
