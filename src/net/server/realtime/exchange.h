// A peer's side of the trailers: taking inputs, and reporting how early they came.
#ifndef QUOIN_NET_SERVER_REALTIME_EXCHANGE_H
#define QUOIN_NET_SERVER_REALTIME_EXCHANGE_H

#include "net/realtime/trailer.h"
#include "net/server/core/peer.h"

// Reads and checks the request of a datagram from a client that is in the epoch `accepted`. It
// lasts until the server's scratch is next used. False after a fault or a failure.
bool qn_net_read_request(qn_peer *peer, net_reader *in, uint64_t accepted, net_request *request);

// Once the datagram has been accepted. It cannot fail.
void qn_net_take_request(qn_peer *peer, const net_request *request);

// The bits that each datagram must leave for its report.
QN_INLINE size_t net_report_room(const qn_peer *peer) {
    return peer->player.is_declared ? NET_MOST_REPORT_BITS : 0;
}

// The bits that the entry's record adds to the report. `skipped` begins each datagram at zero.
size_t qn_net_start_room(const qn_peer *peer, const net_entry *entry, uint32_t *skipped);

// For each datagram that has state, whose records are the last `count` that were sent. `is_whole`
// says that nothing is left to send of this capture.
void qn_net_write_report(qn_peer *peer, net_writer *out, uint32_t count, bool is_whole);

#endif
