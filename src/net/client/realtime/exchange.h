// A client's side of the trailers: sending inputs, and hearing how its clocks stand. Each call is
// for every client, with a declaration or without.
#ifndef QUOIN_NET_CLIENT_REALTIME_EXCHANGE_H
#define QUOIN_NET_CLIENT_REALTIME_EXCHANGE_H

#include "net/client/client.h"
#include "net/realtime/trailer.h"

// Whether an input calls for a datagram, and whether that must do without messages to hold it.
bool qn_net_has_fresh_input(const qn_client *client);
bool qn_net_is_input_crowded(const qn_client *client);

// Before a datagram is opened. False on failure.
bool qn_net_prepare_request(qn_client *client);

// Ends the datagram with the request, if it fits. True if that has a fresh input.
bool qn_net_write_request(qn_client *client, net_writer *out);

// After the records of a datagram have been read, to which it adds their starts. False after a
// fault.
bool qn_net_read_report(qn_client *client, net_reader *in, net_report *report);

// After the records of a datagram have been taken. `before` is the newest capture known until then.
void qn_net_take_report(qn_client *client, const net_report *report, uint32_t sequence,
                        uint64_t tick, uint64_t before);

// The next connection may be to another server, with other ticks.
void qn_net_forget_timing(qn_client *client);

#endif
