// What the two ends of a connection have in common: the first section of every datagram, with its
// acknowledgements and messages; the round trip; and the budget.
#ifndef QUOIN_NET_CHANNEL_CHANNEL_H
#define QUOIN_NET_CHANNEL_CHANNEL_H

#include "net/channel/stream.h"
#include "net/codec/bits.h"

#define NET_MAGIC 0x51
#define NET_PROTOCOL 1
#define NET_MAX_RUNS 64
#define NET_MAX_CHUNKS 64
#define NET_LAST_SEQUENCE (UINT32_C(1) << 31) // a connection ends before it gets this far
#define NET_REPEATS 3                         // writes in which news is sent

enum {
    NET_CONTROL, // from the server: schemas, and records too large for a datagram
    NET_GAME,
    NET_STREAMS,
    NET_UNRELIABLE = NET_STREAMS, // unreliable messages
};

typedef struct net_flight {
    double sent_at;
    bool is_open;   // neither acknowledged nor given up
    bool is_timed;  // its acknowledgement is still to come, and will not be put off
    uint32_t stamp; // the rest is the peer's
    uint32_t first_record;
    uint32_t record_count;
} net_flight;

typedef struct net_channel {
    const qn_world *world;
    bool is_server;
    double rate;
    double timeout;
    // Hears of each datagram, once: it was acknowledged, or it is taken for lost.
    void (*settle)(void *context, net_flight *flight, bool arrived);
    void *context;

    bool has_clock;
    double now;
    double credit; // bytes that may be sent
    double credited_at;
    qn_net_stats stats;

    uint32_t connection;
    double heard_at;
    double sent_at;
    double spread;   // of the round trip
    unsigned news;   // writes that are to send a datagram, whether or not it has anything in it
    unsigned turn;   // which kind of message goes first
    uint32_t next;   // sequence number
    uint32_t oldest; // no flight before it is open
    uint32_t acked;  // the newest that the other end has had
    uint32_t newest; // that this end has had
    bool received[NET_WINDOW];
    net_flight flights[NET_WINDOW];
    net_stream streams[NET_STREAMS];
    net_fragments unreliable_out;
    net_fragments unreliable_in;
} net_channel;

// A fragment, or an unreliable message, within a datagram.
typedef struct net_chunk {
    uint64_t number;
    size_t at;
    uint16_t length;
    uint8_t stream;
    bool is_last;
} net_chunk;

typedef struct net_header {
    uint32_t connection;
    uint32_t sequence;
    uint32_t ack;
    uint32_t run_count;
    uint16_t runs[NET_MAX_RUNS]; // back from `ack`: had, missed, had...
    uint64_t taken[NET_STREAMS];
    uint32_t chunk_count;
    net_chunk chunks[NET_MAX_CHUNKS];
} net_header;

// The datagrams of one write.
typedef struct net_outbox {
    net_bytes bytes;
    QN_VECTOR(qn_bytes) datagrams;
} net_outbox;

// Zero for a rate or a timeout is the default.
bool qn_net_channel_init(net_channel *channel, const qn_world *world, bool is_server, double rate,
                         double timeout);

// Forgets the connection, and what was received in it. Also what is waiting to be sent, unless
// none of that has gone out and `keeps_unsent`.
void qn_net_channel_reset(net_channel *channel, uint32_t connection, bool keeps_unsent);

// A clock that goes backwards stands still.
bool qn_net_channel_set_time(net_channel *channel, double now);
bool qn_net_channel_has_expired(const net_channel *channel);

// Reading: get, check, then whatever follows in the datagram; and only then accept.
bool qn_net_get_header(net_reader *in, bool from_server, net_header *header);

// Whether the datagram is new to this connection. It may also leave a fault.
bool qn_net_channel_check(const net_channel *channel, const net_header *header, net_reader *in);
bool qn_net_channel_accept(net_channel *channel, const net_header *header, const net_reader *in,
                           bool has_records);

// Writing: begin; then, while it may, open, put chunks and whatever follows, and close.
void qn_net_channel_begin(net_channel *channel, net_outbox *outbox);
bool qn_net_channel_may_send(const net_channel *channel);

// The other end has not been heard for a while, so only empty datagrams are worth sending.
bool qn_net_channel_is_quiet(const net_channel *channel);

// Whether a datagram should go although there is nothing to put in it.
bool qn_net_channel_is_due(const net_channel *channel, const net_outbox *outbox);

// `streams` counts the kinds of message that may go: none, NET_CONTROL alone, or all three.
bool qn_net_channel_has_chunks(const net_channel *channel, unsigned streams);
bool qn_net_channel_open(net_channel *channel, net_outbox *outbox, net_writer *out);
bool qn_net_channel_put_chunks(net_channel *channel, net_writer *out, unsigned streams);
net_flight *qn_net_channel_close(net_channel *channel, net_outbox *outbox, const net_writer *out,
                                 bool has_content);

qn_datagrams qn_net_outbox_finish(net_outbox *outbox);
void qn_net_outbox_clear(const qn_world *world, net_outbox *outbox);

#endif
