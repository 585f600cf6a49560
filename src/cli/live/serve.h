// Replicating a session's world, for `quoin run --serve`.
#ifndef QUOIN_CLI_LIVE_SERVE_H
#define QUOIN_CLI_LIVE_SERVE_H

#include <quoin/transport.h>

// Zeroed, it serves nothing, and the calls on it do nothing. Failures go to the world's handler.
typedef struct serving {
    qn_server *server;
    qn_transport *transport;
} serving;

bool serving_open(serving *serve, qn_world *world, const char *address, bool insecure);
void serving_close(serving *serve);

// Sends and receives, which keeps clients from timing out, and prints who has joined and left.
void serving_exchange(const serving *serve);

// The same, after capturing a tick.
void serving_publish(const serving *serve);

#endif
