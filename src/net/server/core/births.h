// The order in which a peer meets new entities, if it gives them aliases. That of their slots would
// tell where others have died, so it is the order of their spawns.
#ifndef QUOIN_NET_SERVER_CORE_BIRTHS_H
#define QUOIN_NET_SERVER_CORE_BIRTHS_H

#include "net/codec/vectors.h"

typedef struct net_births {
    qn_log *log;
    net_cells by_slot; // to their capacity; zero where the order is not known
    uint64_t count;
    uint64_t replacements; // of the world, as of the last reading
} net_births;

bool qn_net_births_open(qn_world *world, net_births *births);
bool qn_net_births_read(const qn_world *world, net_births *births);
void qn_net_births_close(const qn_world *world, net_births *births);

QN_INLINE uint64_t net_birth_of(const net_births *births, uint32_t slot) {
    return slot < births->by_slot.capacity ? births->by_slot.items[slot] : 0;
}

#endif
