// What a channel does with a datagram that arrives. The caller gets its header, checks that, and
// reads whatever follows. Only then does it accept the datagram, so one that is refused changes
// nothing and is never acknowledged.
#ifndef QUOIN_NET_CHANNEL_RECEIVE_H
#define QUOIN_NET_CHANNEL_RECEIVE_H

#include "net/channel/channel.h"

// Whether the datagram is new to this connection. It may also leave a fault.
bool qn_net_channel_check(const net_channel *channel, const net_header *header, net_reader *in);

// Keeps its messages and takes its acknowledgements. After a failure the channel is as it was.
bool qn_net_channel_accept(net_channel *channel, const net_header *header, const net_reader *in,
                           bool has_records);

#endif
