#include "net/client/apply/edited.h"

qn_entity qn_net_to_edited(qn_entity remote, void *client) {
    const net_replica *replica = net_replica_of(client, remote);
    return replica != NULL && net_has_entity(client, replica) ? replica->copy.local : 0;
}

net_mentions *qn_net_mentions_of(const qn_client *client, net_replica *replica) {
    if (replica->mentions == NULL) {
        replica->mentions =
            qn_net_mentions_create(client->world, &client->schema, net_version_of(replica));
    }
    return replica->mentions;
}
