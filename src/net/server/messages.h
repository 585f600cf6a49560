// The game's messages at a peer, in which only entities that the peer may see can be named.
#ifndef QUOIN_NET_SERVER_MESSAGES_H
#define QUOIN_NET_SERVER_MESSAGES_H

#include "net/server/core/peer.h"

void qn_net_open_mailbox(qn_peer *peer);

// Those that are unconfirmed, and those that wait for their entities.
void qn_net_give_up_messages(qn_peer *peer);

#endif
