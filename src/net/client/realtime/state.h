// What a client keeps for its declaration. It lives in two times: its own entities run ahead of the
// server, so that their inputs arrive just in time, and the others are shown behind it, so that
// there is a later value to move towards.
#ifndef QUOIN_NET_CLIENT_REALTIME_STATE_H
#define QUOIN_NET_CLIENT_REALTIME_STATE_H

#include "net/client/client.h"
#include "net/realtime/blend.h"
#include "net/realtime/declaration.h"
#include "net/realtime/inputs.h"
#include "net/realtime/spawns.h"
#include "net/realtime/timeline.h"

#include <math.h>

// No honest server counts so far, and below it a time in parts of a tick is exact.
#define NET_MOST_TICKS (UINT64_C(1) << 43)

// What the predicted entities came to in a tick.
typedef struct net_outcome {
    uint64_t tick;
    uint64_t digest;
} net_outcome;

// One interpolated component of a predicted entity.
typedef struct net_track {
    uint64_t name; // the same for a predicted spawn in every replay
    qn_entity entity;
    uint32_t blend;
    bool is_used;      // in the pass at hand
    bool is_shown;     // the world has `shown` in place of `exact`
    double fading;     // the seconds in which the error is to be gone
    net_pose previous; // a tick before `exact`
    net_pose exact;
    net_pose error; // what is added, to hide the corrections
    net_pose shown;
} net_track;

// All that ends with a connection.
typedef struct net_timing {
    bool has_origin;
    double origin;      // the `now` from which the local clock counts
    double server_step; // zero until it has been told
    bool has_report;
    net_timeline behind;
    net_timeline ahead;

    uint64_t tick;          // the last that was predicted
    uint64_t last_given;    // the last whose input was the game's
    uint64_t first_to_send; // the earlier ones have arrived, or were never meant to
    double due_at;          // when `tick` was, on the local clock
    bool is_fresh;          // its input has yet to be sent
    bool is_crowded;        // messages left no room for that
    uint32_t checked;       // the stamp of the settlement that the prediction was last held to
    net_outcome outcomes[NET_INPUT_WINDOW];
    bool has_pending;
    uint64_t pending[NET_MAX_INPUT_CELLS]; // the input for the next tick
} net_timing;

typedef struct net_client_realtime {
    net_declaration declared;
    net_blend blends[QN_MAX_INTERPOLATED];
    net_timing timing;
    net_inputs inputs;
    uint64_t revision;     // of the components, as of the last frame
    uint64_t replacements; // of the world, likewise
    double advanced_at;
    uint64_t replays;
    uint64_t replayed;

    QN_VECTOR(net_track) tracks;
    qn_id_map tracks_by_name; // to an index, plus one

    // Scratch.
    net_spawns spawns;
    net_cells predicted; // entities
    net_cells cells;
    net_bytes request; // for the next datagram
    size_t request_bits;
    QN_VECTOR(qn_component) components;
    qn_arena values;
} net_client_realtime;

// Zero while it is unknown.
QN_INLINE double net_step_of(const net_client_realtime *realtime) {
    double declared = realtime->declared.desc.step;
    return declared != 0 ? declared : realtime->timing.server_step;
}

// The local clock, in ticks. The step must be known.
QN_INLINE double net_local_time(const qn_client *client) {
    net_timing *timing = &client->realtime->timing;
    if (!timing->has_origin) {
        timing->has_origin = true;
        timing->origin = client->channel.now;
    }
    double ticks = (client->channel.now - timing->origin) / net_step_of(client->realtime);
    return fmin(ticks, (double)NET_MOST_TICKS);
}

// The capture that is on show, in parts of a tick; zero if none is.
QN_INLINE uint64_t net_shown_parts(const qn_client *client) {
    return (uint64_t)(client->delay.shown * NET_TICK_PARTS);
}

// The tick of the last settlement, or zero.
QN_INLINE uint64_t net_settled_tick(const qn_client *client) {
    uint64_t tick = client->connection.settled.rewind.input;
    return tick < NET_MOST_TICKS ? tick : 0;
}

#endif
