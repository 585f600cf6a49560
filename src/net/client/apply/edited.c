#include "net/client/apply/edited.h"

qn_entity qn_net_to_edited(qn_entity remote, void *client) {
    const net_replica *replica = net_replica_of(client, remote);
    return replica != NULL && net_has_entity(client, replica) ? replica->copy.local : 0;
}

qn_sites *qn_net_sites_of(const qn_client *client, net_replica *replica) {
    if (replica->sites == NULL) {
        replica->sites =
            qn_net_sites_create(client->world, &client->schema, net_version_of(replica));
    }
    return replica->sites;
}
