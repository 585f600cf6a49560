// A version as one peer may see it: without others' owner-only sections, and without any mention of
// an entity that the peer is not sent.
#ifndef QUOIN_NET_SERVER_SEND_VIEW_H
#define QUOIN_NET_SERVER_SEND_VIEW_H

#include "net/server/core/peer.h"

// Leaves the view of the entry's subject in the server's scratch cells.
bool qn_net_make_view(const qn_peer *peer, const net_entry *entry);

#endif
