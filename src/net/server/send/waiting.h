// Reliable messages that wait at the server for the entities that they name.
//
// A client turns a reference into its own entity as it receives a message, so the message sets out
// only once the client has acknowledged each one. It is then decided, too, which references the
// peer may not see, and so no handle of a hidden entity is sent. Later messages wait their turn.
#ifndef QUOIN_NET_SERVER_SEND_WAITING_H
#define QUOIN_NET_SERVER_SEND_WAITING_H

#include "net/server/core/peer.h"

qn_status qn_net_send_in_turn(qn_peer *peer, qn_value value);

// Passes on those that need wait no longer. The peer's entries must be fresh.
bool qn_net_release_waiting(qn_peer *peer);
void qn_net_drop_waiting(qn_peer *peer);

#endif
