#include "net/client/apply/symmetry.h"

bool qn_net_lists(qn_client *client, net_replica *replica, uint32_t item, const net_replica *other,
                  bool *lists) {
    *lists = false;
    if (net_version_of(replica) == NULL) {
        return true;
    }
    const qn_entity remote = other->copy.remote;
    net_section section = net_find_section(net_version_of(replica), item);
    if (!net_is_long(section)) {
        NET_FOR_LINKS(link, &client->schema.items.items[item], section) {
            *lists |= *link == remote;
        }
        return true;
    }
    const qn_sites *sites = qn_net_sites_of(client, replica);
    if (sites == NULL) {
        return false;
    }
    const qn_list_member *member = qn_sites_member(sites, item, qn_entity_slot(remote));
    *lists = member != NULL && member->remote == remote;
    return true;
}

bool qn_net_is_taken(qn_client *client, net_replica *replica, uint32_t item,
                     const net_replica *suitor, bool *is_taken) {
    qn_link_list list = {client->schema.items.items[item].info->component, replica->copy.local,
                         false};
    qn_entity entity = 0;
    qn_edit_list(client->writer.edit.edit, list, &entity, 1);
    *is_taken = false;
    if (entity == 0 || entity == suitor->copy.local) {
        return true;
    }
    // One that is yet to be spawned can have its link only from the server.
    if (!qn_alive(client->world, entity)) {
        *is_taken = true;
        return true;
    }
    net_replica *partner = net_replica_behind(client, entity);
    if (partner == NULL) {
        return true;
    }
    if (!qn_net_lists(client, replica, item, partner, is_taken)) {
        return false;
    }
    return *is_taken || qn_net_lists(client, partner, item, replica, is_taken);
}
