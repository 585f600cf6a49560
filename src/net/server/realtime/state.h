// What a server keeps for its declaration.
#ifndef QUOIN_NET_SERVER_REALTIME_STATE_H
#define QUOIN_NET_SERVER_REALTIME_STATE_H

#include "net/realtime/blend.h"
#include "net/realtime/declaration.h"
#include "net/realtime/spawns.h"
#include "net/server/core/peer.h"

// The version that a subject had from a capture on, until the next of these.
typedef struct net_moment {
    uint64_t tick;
    net_version *version;
} net_moment;

// One slot's past, as far as its interpolated floats go. It holds all its versions.
typedef struct net_past {
    QN_VECTOR(net_moment) moments; // oldest first
    uint32_t life;                 // of the subject
    bool is_recent;
    qn_entity entity;    // that made it recent, which may be newer than the last capture
    uint64_t moved_tick; // the last capture in which every viewer saw it move, or zero
    uint64_t rest_tick;  // the last capture of its last rest, or zero
    uint64_t first_move; // the id of the version that ended that
} net_past;

// A value that qn_server_as_seen has moved. Its floats lie in a list of their own: first those
// from before, and then those that were written.
typedef struct net_moved {
    qn_entity entity;
    uint32_t blend;
} net_moved;

typedef struct net_server_realtime {
    net_declaration declared;
    uint64_t tick; // the last that the set ran; it starts at one, as zero stands for none
    bool is_simulating;
    net_spawns spawns;
    net_cells newcomers; // scratch: entities that take an input but are not predicted yet
    qn_arena values;     // scratch: the inputs of the tick at hand

    net_blend blends[QN_MAX_INTERPOLATED];
    qn_query *holders[QN_MAX_INTERPOLATED]; // of each blend's component
    qn_query *changed[QN_MAX_INTERPOLATED]; // the same, if written since it last ran
    qn_query *selected;                     // the server's filter, or null
    QN_VECTOR(net_past) pasts;              // by slot, to their capacity
    net_numbers recent;                     // the slots whose past may differ from their present
    uint64_t first_kept;                    // the capture with which they begin, or zero
    uint64_t restarts;                      // of the server, as of then
    bool is_looking_back;
    QN_VECTOR(net_moved) moved;
    QN_VECTOR(double) moved_floats;
} net_server_realtime;

QN_INLINE bool net_keeps_past(const net_server_realtime *realtime) {
    return realtime->declared.desc.max_lag >= 0;
}

// The id of the peer that the world gives an entity to, or zero.
uint64_t qn_net_owner_in_world(const qn_server *server, qn_entity entity, bool *is_stated);

// Null if no peer has the id.
QN_INLINE qn_peer *net_peer_with_id(const qn_server *server, uint64_t id) {
    uint64_t found = qn_id_map_get(&server->peers.by_id, id);
    return found != 0 ? server->peers.list.items[found - 1] : NULL;
}

#endif
