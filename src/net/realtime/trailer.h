// What a declaration adds to the end of a datagram, in each direction.
#ifndef QUOIN_NET_REALTIME_TRAILER_H
#define QUOIN_NET_REALTIME_TRAILER_H

#include "net/codec/bits.h"

#define NET_MOST_SENT_INPUTS 64  // in one datagram
#define NET_MOST_REPORT_BITS 241 // of a server's trailer, without its starts
#define NET_MOST_MOVING 64       // ticks; an earlier start lies before anything that is on show

// Times are in parts of a tick.
typedef struct net_request {
    bool is_present;
    bool wants_step;
    uint32_t width; // of each input, in cells; zero from a client that predicts nothing
    uint64_t shown; // by such a client
    uint64_t stamp; // on the client's clock: when the newest input was due, or else the present
    uint64_t newest;
    uint32_t count;        // of the inputs, which end with the newest
    const uint64_t *cells; // theirs
} net_request;

typedef struct net_report {
    bool is_present;
    double step; // zero unless it was asked for, and is known
    // Unless it is zero, the client has been sent the whole of this capture, in this datagram and
    // those just before it, so many in all.
    uint32_t whole;
    bool has_sample;
    int64_t distance; // by which the client's ticks had to be ahead of its clock, to be in time
    uint64_t newest;  // input that has arrived
} net_report;

// A report is followed by starts. Each says that the entity of a record was still at rest so many
// ticks before this capture.
typedef struct net_start {
    uint32_t skipped; // records since that of the start before
    uint32_t moving;  // ticks; zero marks the end
} net_start;

QN_INLINE size_t net_start_bits(net_start start) {
    return 2 * (size_t)(net_top_bit(start.moving + 1) + net_top_bit(start.skipped + 1) + 1);
}

// Bytes enough for a request.
size_t qn_net_request_bound(const net_request *request);
void qn_net_put_request(net_writer *out, const net_request *request);
void qn_net_put_report(net_writer *out, const net_report *report);
void qn_net_put_start(net_writer *out, net_start start);

// Each leaves its result absent if only padding follows. A request's cells lie in `cells`. False
// after a fault or a failure.
bool qn_net_get_request(const qn_world *world, net_reader *in, net_cells *cells,
                        net_request *request);
bool qn_net_get_report(net_reader *in, net_report *report);

// After a fault it gives the end.
net_start qn_net_get_start(net_reader *in);

#endif
