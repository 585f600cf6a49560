// What a peer knows of a client that has made a declaration. It ends with the connection.
#ifndef QUOIN_NET_SERVER_CORE_PLAYER_H
#define QUOIN_NET_SERVER_CORE_PLAYER_H

#include "net/realtime/inputs.h"

typedef struct net_player {
    bool is_declared; // its datagrams have a request
    bool wants_step;
    bool has_sample;  // that is yet to be reported
    int64_t distance; // the greatest since the last report
    uint64_t newest;  // input that has arrived

    net_inputs inputs;
    uint64_t last_tick; // of the newest input whose tick has come, or zero
    uint64_t last[NET_MAX_INPUT_CELLS];
    const void *value; // during a tick, its input
    bool has_been_in_time;
    uint64_t missed;
    uint64_t shown; // the latest capture that it claims to have shown, in parts of a tick

    uint64_t sent_tick; // the capture that was last written,
    uint32_t sent_from; // and the first datagram that had it
} net_player;

// Forgets all but the memory.
QN_INLINE void net_player_reset(net_player *player) {
    *player = (net_player){.inputs.cells = player->inputs.cells};
}

#endif
