// What a channel sends, and when. A write begins. Then, while it may send, it opens a datagram,
// puts in chunks and whatever follows them, and closes it.
#ifndef QUOIN_NET_CHANNEL_SEND_H
#define QUOIN_NET_CHANNEL_SEND_H

#include "net/channel/channel.h"

// The datagrams of one write.
typedef struct net_outbox {
    net_bytes bytes;
    QN_VECTOR(qn_bytes) datagrams;
} net_outbox;

// Adds to the budget, and gives up the datagrams that have gone unacknowledged for too long.
void qn_net_channel_begin(net_channel *channel, net_outbox *outbox);

// A datagram with content needs room on the link. An empty one needs only the budget, or an end
// whose window is full would stop acknowledging, and never learn that its last datagrams were lost.
bool qn_net_channel_may_send(const net_channel *channel);
bool qn_net_channel_may_answer(const net_channel *channel);

// About how many more bytes this write may send.
double qn_net_channel_room(const net_channel *channel);

// The other end has not been heard for a while, so only empty datagrams are worth sending.
bool qn_net_channel_is_quiet(const net_channel *channel);

// Whether a datagram should go although there is nothing to put in it.
bool qn_net_channel_is_due(const net_channel *channel, const net_outbox *outbox);

// `streams` counts the kinds of message that may go: none, NET_CONTROL alone, or all three.
bool qn_net_channel_has_chunks(const net_channel *channel, unsigned streams);
bool qn_net_channel_open(net_channel *channel, net_outbox *outbox, net_writer *out);

// Whether it put any.
bool qn_net_channel_put_chunks(net_channel *channel, net_writer *out, unsigned streams);
net_flight *qn_net_channel_close(net_channel *channel, net_outbox *outbox, const net_writer *out,
                                 bool has_content);

// Ends the write. Its datagrams last until the next begins.
qn_datagrams qn_net_channel_finish(net_channel *channel, net_outbox *outbox);
void qn_net_outbox_clear(const qn_world *world, net_outbox *outbox);

#endif
