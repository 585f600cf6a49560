// One write of a peer: which entries go, in what order, in which datagrams.
//
// The entries that the client owns are urgent. They go first, in every write until they are
// acknowledged, since its prediction can rewind only to a tick at which it has them all. The rest
// go once each time that they are owed.
#ifndef QUOIN_NET_SERVER_SEND_SEND_H
#define QUOIN_NET_SERVER_SEND_SEND_H

#include "net/server/core/peer.h"

// Fills the server's outbox. After a failure, what is in it may still be sent.
bool qn_net_send(qn_peer *peer);

#endif
