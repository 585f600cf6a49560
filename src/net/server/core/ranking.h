// A binary heap of entries, the most urgent first. A write that is short of budget takes only the
// first few, so it does not pay for sorting them all.
#ifndef QUOIN_NET_SERVER_CORE_RANKING_H
#define QUOIN_NET_SERVER_CORE_RANKING_H

#include "net/server/core/entry_set.h"

typedef struct net_ranked_entry {
    double urgency;
    uint32_t number;
} net_ranked_entry;

typedef QN_VECTOR(net_ranked_entry) net_ranking;

// Makes a heap of entries that were appended in any order.
void qn_net_ranking_build(net_ranking *ranking);

// Takes out the first, or gives NET_NO_ENTRY.
uint32_t qn_net_ranking_pop(net_ranking *ranking);

#endif
