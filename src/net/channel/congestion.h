// How fast an end may send: BBR (Cardwell and others, "BBR: Congestion-Based Congestion Control",
// 2016). It measures the rate at which the link delivers and its least round trip, paces at about
// that rate, and keeps little more than their product on its way. Light loss does not slow it.
//
// Four things differ from the paper, because a game sends and reads once a frame and minds delay.
// - The start also takes the rate from the spacing of acknowledgements, as Swift Start does.
// - The window allows for the frames of both ends, in place of being twice that product.
// - A queue that stands replaces the rate at once, and only then is the round trip probed.
// - What is acknowledged after a stall says nothing of the link, so a slow reader earns no more.
#ifndef QUOIN_NET_CHANNEL_CONGESTION_H
#define QUOIN_NET_CHANNEL_CONGESTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NET_RATE_ROUNDS 10 // for which the best rate is remembered

typedef enum net_phase {
    NET_STARTUP,   // doubles the rate in each round trip, until that brings no more
    NET_DRAIN,     // lets the queue that was made run out
    NET_CRUISE,    // sends at the link's rate
    NET_PROBE_UP,  // tries a quarter more
    NET_PROBE_RTT, // sends next to nothing, to tell its own queue from a longer path
} net_phase;

// How things stood when a datagram left, from which its acknowledgement gives a rate.
typedef struct net_departure {
    double sent_at;
    double delivered_at;
    double first_sent_at; // when the last one to be delivered had left
    uint64_t delivered;
    uint64_t sent;  // with this one
    uint32_t ahead; // bytes on their way before it
    uint16_t length;
    bool is_app_limited; // the sender had not been using all that it might
} net_departure;

// A round lasts until something that was sent after its start is acknowledged.
typedef struct net_round {
    uint64_t end; // in bytes sent
    double bytes; // these two are summed over its samples of the rate
    double seconds;
    bool is_full; // one of them was not app-limited
} net_round;

// A stretch of time in which every round trip was too long.
typedef struct net_standing_queue {
    bool is_open;
    double since;
    double least_trip;
    uint64_t delivered; // by its start
    uint32_t most_ahead;
} net_standing_queue;

// All counts are of bytes, in the datagrams that have content.
typedef struct net_congestion {
    uint64_t sent;
    uint64_t passed; // up to the newest datagram that has arrived; the others are on their way
    uint64_t delivered;
    uint64_t app_limited_until; // in `sent`
    double delivered_at;
    double first_sent_at;

    double rate;                   // the best of `rates`
    double rates[NET_RATE_ROUNDS]; // of the last rounds that used the link to the full
    unsigned rate_at;
    double least_trip;
    double last_trip;
    double jitter;
    double write_period; // of this end
    double ack_period;   // of the other
    double acked_at;
    double stalled_until;

    net_phase phase;
    bool knows_limit; // the link has been filled lately
    net_round round;
    unsigned rounds; // in this phase; at the start, those without a gain
    unsigned gains;  // probes in a row that found more
    double plateau;  // the rate that a gain is measured from

    uint64_t loss_passed; // these two as of the last look at the losses
    uint64_t loss_delivered;
    net_standing_queue queue;
    uint64_t cut_at;   // in `sent`: the last cut shows in what leaves after this
    bool is_cut;       // and no round trip has been short since
    double uncut_rate; // these two from before that
    bool knew_limit;

    double credit; // of the pacing; it may be overdrawn by a datagram
    double written_at;
    double held_at; // the last write that was held back
} net_congestion;

void qn_net_congestion_reset(net_congestion *model, double now);

// These two enclose a write.
void qn_net_congestion_begin(net_congestion *model, double now);
void qn_net_congestion_end(net_congestion *model);

// How many bytes may leave now. While it is positive, so may a whole datagram.
double qn_net_congestion_room(const net_congestion *model);

// `length` is zero for a datagram without content.
net_departure qn_net_congestion_send(net_congestion *model, double now, size_t length);

// A header tells of `count` more datagrams having left the link, of which `newest` is the last.
void qn_net_congestion_pass(net_congestion *model, double now, const net_departure *newest,
                            uint32_t count);

// The content that a header acknowledges for the first time.
typedef struct net_delivery {
    const net_departure *oldest;
    const net_departure *newest;
    uint64_t bytes;
} net_delivery;

void qn_net_congestion_deliver(net_congestion *model, double now, net_delivery delivery);

// The bytes a second that the link is taken to carry.
double qn_net_congestion_rate(const net_congestion *model);

#endif
