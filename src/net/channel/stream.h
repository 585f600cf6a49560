// A stream carries messages both ways, reliably and in order, cut into numbered fragments.
#ifndef QUOIN_NET_CHANNEL_STREAM_H
#define QUOIN_NET_CHANNEL_STREAM_H

#include "net/codec/vectors.h"

#define NET_FRAGMENT_SIZE 512 // bytes
#define NET_WINDOW 256        // fragments that may be on their way

typedef struct net_fragment {
    uint32_t sequence; // of the datagram that it last went in, or zero
    uint16_t length;
    bool is_last;
    bool has_arrived;
    uint8_t bytes[];
} net_fragment;

typedef QN_VECTOR(net_fragment *) net_fragments;

// `bytes` may be null, and leaves them to be filled in.
net_fragment *qn_net_fragment_make(const qn_world *world, const uint8_t *bytes, size_t length,
                                   bool is_last);

// Frees the first so many.
void qn_net_fragments_drop(const qn_world *world, net_fragments *fragments, uint32_t count);

typedef struct net_stream {
    net_fragments queue; // all that the other end has not taken
    size_t queued_bytes;
    uint64_t first; // the number of the queue's first
    uint64_t sent;  // no fragment from this number on has gone out

    // A message's last fragment counts as taken only once the message has been dealt with. So a
    // reader that falls behind holds up the sender, and what is taken has had its effect.
    uint64_t taken;
    net_fragment *arrived[NET_WINDOW];
    net_bytes message;
    bool is_whole;
    bool is_too_long;
} net_stream;

// All of it or none.
bool qn_net_stream_queue(const qn_world *world, net_stream *stream, qn_bytes message);
void qn_net_stream_confirm(const qn_world *world, net_stream *stream, uint64_t taken);

// Puts fragments together until `is_whole`. Of a message longer than `most`, nothing more is kept.
bool qn_net_stream_gather(const qn_world *world, net_stream *stream, size_t most);
void qn_net_stream_take(net_stream *stream);

// For a new connection, in which the sequence numbers of the last mean nothing.
void qn_net_stream_resend(net_stream *stream);

// These two forget one direction each, and the third both.
void qn_net_stream_clear_outgoing(const qn_world *world, net_stream *stream);
void qn_net_stream_clear_incoming(const qn_world *world, net_stream *stream);
void qn_net_stream_clear(const qn_world *world, net_stream *stream);

#endif
