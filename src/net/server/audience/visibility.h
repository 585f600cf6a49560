// Whether a peer may see a subject, and having it look again when the answer may have changed.
#ifndef QUOIN_NET_SERVER_AUDIENCE_VISIBILITY_H
#define QUOIN_NET_SERVER_AUDIENCE_VISIBILITY_H

#include "net/server/core/peer.h"

// Each of these is about the slot's subject as of the last settling, and gives the default if there
// is none.
const net_audience *qn_net_audience_of(const qn_server *server, uint32_t slot);
bool qn_net_is_owner(const qn_peer *peer, uint32_t slot);
bool qn_net_is_visible(const qn_peer *peer, uint32_t slot);

// For a live entity, during a capture. It need not be a subject.
const net_audience *qn_net_audience_of_entity(const qn_server *server, qn_entity entity);

// At its next write, the peer checks whether it should have an entry for the slot.
void qn_net_review_later(qn_peer *peer, uint32_t slot);

// The same for every peer that has an entry for the slot, or now should.
void qn_net_review_for_all_peers(qn_server *server, uint32_t slot);

#endif
