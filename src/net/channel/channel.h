// What the two ends of a connection have in common: the clock, the datagrams on their way, the
// round trip, the two limits on sending and the streams. receive.h and send.h work on it.
#ifndef QUOIN_NET_CHANNEL_CHANNEL_H
#define QUOIN_NET_CHANNEL_CHANNEL_H

#include "net/channel/congestion.h"
#include "net/channel/header.h"

#define NET_REPEATS 3 // writes in which news is sent

// A datagram that was sent.
typedef struct net_flight {
    net_departure departure;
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
    double rate; // the ceiling
    double timeout;
    // Hears of each datagram, once: it was acknowledged, or it is taken for lost.
    void (*settle)(void *context, net_flight *flight, bool arrived);
    void *context;

    bool has_clock;
    double now;
    double credit; // bytes that the ceiling allows
    double credited_at;
    net_congestion congestion;
    qn_net_stats stats;

    uint32_t connection;
    double heard_at;
    double sent_at;
    double spread;   // of the round trip
    bool reorders;   // a datagram has arrived after a later one was acknowledged
    unsigned news;   // writes that are to send a datagram, whether or not it has anything in it
    unsigned turn;   // which kind of message goes first
    uint32_t next;   // sequence number
    uint32_t oldest; // no flight before it is open
    uint32_t acked;  // the newest that the other end has had
    uint32_t newest; // that this end has had
    uint32_t told[NET_REPEATS + 1]; // `newest` as of the last writes that sent anything
    bool received[NET_SEQUENCES];   // by sequence number, modulo their count
    net_flight *flights;            // the same; they grow with the number that are on their way
    uint32_t flight_count;          // a power of two, or zero
    net_stream streams[NET_STREAMS];
    net_fragments unreliable_out;
    net_fragments unreliable_in;
} net_channel;

// Before this one, the places hold later datagrams' flights.
QN_INLINE uint32_t net_first_remembered(const net_channel *channel) {
    return channel->next - QN_MIN(channel->flight_count, channel->next - 1);
}

QN_INLINE net_flight *net_flight_of(const net_channel *channel, uint32_t sequence) {
    assert(sequence < channel->next && channel->next - sequence <= channel->flight_count);
    return &channel->flights[sequence & (channel->flight_count - 1)];
}

// Zero for a rate or a timeout is the default.
bool qn_net_channel_init(net_channel *channel, const qn_world *world, bool is_server, double rate,
                         double timeout);

// Forgets the connection, and what was received in it. Also what is waiting to be sent, unless
// none of that has gone out and `keeps_unsent`. The game's stream goes on: it is the mailbox's.
void qn_net_channel_reset(net_channel *channel, uint32_t connection, bool keeps_unsent);

// A clock that goes backwards stands still.
bool qn_net_channel_set_time(net_channel *channel, double now);
bool qn_net_channel_has_expired(const net_channel *channel);

#endif
