// Interest by distance: finding each peer's eyes, and having them look.
#ifndef QUOIN_NET_SERVER_AUDIENCE_SIGHT_H
#define QUOIN_NET_SERVER_AUDIENCE_SIGHT_H

#include "net/server/core/peer.h"

bool qn_net_sight_open(qn_server *server, const qn_server_desc *desc);
void qn_net_sight_close(qn_server *server);

// Audiences must be settled. After a failure, the next call makes up for it.
bool qn_net_sight_capture(qn_server *server);

// What the priority of the slot's subject is multiplied by: one beside an eye, and for what has no
// place, down to an eighth at the edge of sight and beyond.
double qn_net_nearness(const qn_peer *peer, uint32_t slot);

// For a peer that is being destroyed.
void qn_net_free_eyes(qn_peer *peer);

#endif
