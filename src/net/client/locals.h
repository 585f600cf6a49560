// Which of the world's entities stands for each replica, and finding that out again once the world
// has been restored or replaced.
#ifndef QUOIN_NET_CLIENT_LOCALS_H
#define QUOIN_NET_CLIENT_LOCALS_H

#include "net/client/client.h"

// A net_translate: qn_client_entity.
qn_entity qn_net_to_local(qn_entity remote, void *client);

// Holding an entity needs a reservation.
bool qn_net_reserve_entity(qn_client *client, const net_replica *replica);
void qn_net_hold_entity(qn_client *client, net_replica *replica, qn_entity entity);
void qn_net_release_entity(qn_client *client, net_replica *replica);

// If the world has been restored or replaced, finds the client's entities in it and makes every
// replica due. It does not change the world.
bool qn_net_reclaim_entities(qn_client *client);

#endif
