// What the two ends of a connection have in common: the clock, the datagrams on their way, the
// round trip, the budget and the streams. receive.h and send.h work on it.
#ifndef QUOIN_NET_CHANNEL_CHANNEL_H
#define QUOIN_NET_CHANNEL_CHANNEL_H

#include "net/channel/header.h"

#define NET_REPEATS 3 // writes in which news is sent

// A datagram that was sent.
typedef struct net_flight {
    double sent_at;
    bool is_open;  // neither acknowledged nor given up
    bool is_timed; // its acknowledgement is still to come, and will not be put off

    // The server's note of the records in it.
    uint32_t stamp;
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
    bool received[NET_WINDOW]; // these two by sequence number, modulo the window
    net_flight flights[NET_WINDOW];
    net_stream streams[NET_STREAMS];
    net_fragments unreliable_out;
    net_fragments unreliable_in;
} net_channel;

// Zero for a rate or a timeout is the default.
bool qn_net_channel_init(net_channel *channel, const qn_world *world, bool is_server, double rate,
                         double timeout);

// Forgets the connection, and what was received in it. Also what is waiting to be sent, unless
// none of that has gone out and `keeps_unsent`.
void qn_net_channel_reset(net_channel *channel, uint32_t connection, bool keeps_unsent);

// A clock that goes backwards stands still.
bool qn_net_channel_set_time(net_channel *channel, double now);
bool qn_net_channel_has_expired(const net_channel *channel);

#endif
