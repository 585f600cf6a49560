// A lane carries messages both ways, reliably and in order, cut into numbered pieces.
#ifndef QUOIN_NET_LANE_H
#define QUOIN_NET_LANE_H

#include "net/store.h"

#define NET_PIECE 512  // bytes
#define NET_WINDOW 256 // pieces, and datagrams, that may be on their way

typedef struct net_piece {
    uint32_t sequence; // of the datagram that it last went in, or zero
    uint16_t length;
    bool is_last;
    bool has_arrived;
    uint8_t bytes[];
} net_piece;

typedef NET_VECTOR(net_piece *) net_pieces;

// `bytes` may be null, and leaves them to be filled in.
net_piece *qn_net_piece_make(const qn_world *world, const uint8_t *bytes, size_t length,
                             bool is_last);

// Frees the first so many.
void qn_net_pieces_drop(const qn_world *world, net_pieces *pieces, uint32_t count);

typedef struct net_lane {
    net_pieces queue; // all that the other end has not taken
    size_t queued_bytes;
    uint64_t first; // the number of the queue's first
    uint64_t sent;  // no piece from this number on has gone out

    // A message's last piece counts as taken only once the message has been dealt with. So a reader
    // that falls behind holds up the sender, and what is taken has had its effect.
    uint64_t taken;
    net_piece *arrived[NET_WINDOW];
    net_bytes message;
    bool is_whole;
    bool is_too_long;
} net_lane;

// All of it or none.
bool qn_net_lane_queue(const qn_world *world, net_lane *lane, qn_bytes message);
void qn_net_lane_confirm(const qn_world *world, net_lane *lane, uint64_t taken);

// Puts pieces together until `is_whole`. Of a message longer than `most`, nothing more is kept.
bool qn_net_lane_gather(const qn_world *world, net_lane *lane, size_t most);
void qn_net_lane_take(net_lane *lane);

void qn_net_lane_clear(const qn_world *world, net_lane *lane);

#endif
