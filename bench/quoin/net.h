// The world that the network's workloads serve.
#ifndef BENCH_QUOIN_NET_H
#define BENCH_QUOIN_NET_H

#include "adapter.h"

#include <quoin/net.h>

#define NET_TICK (1.0 / 60)
#define NET_GRID 0.002 // the step of a position
#define NET_RATE 1e7   // bytes a second, which no peer reaches

typedef struct served_world {
    qn_world *world;
    qn_server *server;
    qn_query *movers;
} served_world;

// Spawns `size.count` entities, of which so many move, in groups of `size.batch` from group 1 up.
served_world serve_world(bench_size size, size_t moving, qn_entity *entities);
void move_world(const served_world *served);

// The delay each way. The first peer's round trip is 100 ms, and the others' go from 33 to 233.
double delay_of_peer(size_t peer);

#endif
