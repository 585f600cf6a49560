// Asking what a peer's client knows an entity by.
#ifndef QUOIN_NET_SERVER_NAMES_H
#define QUOIN_NET_SERVER_NAMES_H

#include "net/server/core/peer.h"

// Before the count of aliases can wrap, the peer starts afresh with another series.
void qn_net_renew_spent_aliases(qn_peer *peer);

#endif
