// Giving predicted entities their keys, which both ends work out alike without a word between them.
#ifndef QUOIN_NET_REALTIME_SPAWNS_H
#define QUOIN_NET_REALTIME_SPAWNS_H

#include "net/codec/vectors.h"

#include <quoin/realtime.h>

// A predicted entity, or one that is yet to get its key.
typedef struct net_spawner {
    qn_entity entity;
    NetPredicted predicted;
    uint64_t owner;  // at a server
    uint64_t family; // what it is counted under among its siblings, or zero
} net_spawner;

// Memory for one tick. Zeroed, it is empty.
typedef struct net_spawns {
    QN_VECTOR(net_spawner) known; // those with keys come first, and then the new ones
    uint32_t first_new;
    qn_id_map by_entity; // to an index, plus one
    qn_id_map siblings;  // how many new ones each family has so far
} net_spawns;

// Spreads every bit of both over the result, which is never zero.
uint64_t qn_net_mix(uint64_t a, uint64_t b);

// Before the set runs: notes the entities that have keys, as one may spawn and die in one tick.
bool qn_net_spawns_begin(const qn_world *world, net_spawns *spawns, qn_query *predicted);

// Lists those that have none, from `first_new` on.
bool qn_net_spawns_find_new(const qn_world *world, net_spawns *spawns, qn_query *predicted);

// The entry of the entity that spawned a new one, or null.
const net_spawner *qn_net_spawner_of(const net_spawns *spawns, const net_spawner *spawn);

// Gives a new one its key, here and in the world. That follows from the tick, from `source`, and
// from how many were given the same two before it.
bool qn_net_spawns_give_key(qn_world *world, net_spawns *spawns, net_spawner *spawn, uint64_t tick,
                            uint64_t source);

void qn_net_spawns_free(const qn_world *world, net_spawns *spawns);

#endif
