// From records to the versions that replicas keep. The world is not touched here.
#ifndef QUOIN_NET_CLIENT_RECEIVE_H
#define QUOIN_NET_CLIENT_RECEIVE_H

#include "net/client/client.h"

// Leaves checked records in the inbox, with all that taking them needs reserved. They are then
// either taken or dropped.
bool qn_net_get_records(qn_client *client, net_reader *in, uint32_t stamp);
void qn_net_take_records(qn_client *client, uint32_t stamp, uint64_t tick);
void qn_net_drop_records(qn_client *client);

// The remote entity is gone at once, and the replica lasts until its own entity has been despawned.
void qn_net_mark_leaving(qn_client *client, net_replica *replica);

void qn_net_forget_versions(qn_client *client, net_replica *replica);
void qn_net_forget_sites(const qn_client *client, net_replica *replica);

// Marks those as leaving that this connection and schema have not told of.
void qn_net_drop_unclaimed(qn_client *client);

// For a new peer, which would take the last one's aliases in a message for its own.
void qn_net_drop_aliased(qn_client *client);

#endif
