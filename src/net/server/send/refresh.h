// Bringing a peer's entries up to date with the last capture: which there are, and what each should
// hold. This is put off until the peer is written, so one that is not costs next to nothing.
#ifndef QUOIN_NET_SERVER_SEND_REFRESH_H
#define QUOIN_NET_SERVER_SEND_REFRESH_H

#include "net/server/core/peer.h"

// Audiences must be settled. After a failure, the next call does what is left.
bool qn_net_refresh_entries(qn_peer *peer);

#endif
