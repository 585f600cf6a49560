// What the game says of each peer and entity outside the world: groups, keys and priorities.
#ifndef QUOIN_NET_SERVER_AUDIENCE_INTEREST_H
#define QUOIN_NET_SERVER_AUDIENCE_INTEREST_H

#include "net/server/core/peer.h"

// Each is about the slot's subject, and gives the default if there is none.
uint64_t qn_net_key_for(const qn_peer *peer, uint32_t slot);
float qn_net_priority_of(const qn_peer *peer, uint32_t slot);

// Fails unless the entity is alive, or may be one whose spawn is queued.
bool qn_net_need_entity(const qn_server *server, qn_entity entity);

#endif
