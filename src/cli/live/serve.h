// Replicating a session's world, for `quoin run --serve`.
#ifndef QUOIN_CLI_LIVE_SERVE_H
#define QUOIN_CLI_LIVE_SERVE_H

#include <quoin/transport.h>

// Zeroed, it serves nothing, and the calls on it do nothing. Failures go to the world's handler.
typedef struct world_server {
    qn_server *server;
    qn_transport *transport;
    double reported_at; // these two of the last that was turned away
    char reported[QN_MAX_REASON + 1];
} world_server;

bool world_server_open(world_server *serve, qn_world *world, const qn_transport_desc *desc);
void world_server_close(world_server *serve);

// Sends and receives, which keeps clients from timing out, and prints who has joined, left
// or been turned away.
void world_server_exchange(world_server *serve);

// The same, after capturing a tick.
void world_server_publish(world_server *serve);

#endif
