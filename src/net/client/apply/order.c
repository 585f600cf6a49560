#include "net/client/apply/order.h"

#include "state/replica/links.h"

static qn_link_list list_of(const qn_client *client, const net_replica *replica, uint32_t item) {
    const net_item *about = &client->schema.items.items[item];
    return (qn_link_list){about->info->component, replica->copy.local, about->kind == NET_ORDER};
}

bool qn_net_note_unplaced(qn_client *client, const net_replica *replica, qn_list_member *member) {
    member->is_unplaced =
        qn_vector_push(client->world, &client->writer.unplaced, (net_unplaced){replica, member});
    return member->is_unplaced;
}

bool qn_net_note_source(qn_client *client, net_replica *target, const net_item *relation,
                        qn_entity source) {
    // The sources of a symmetric relation follow its targets.
    const qn_component_options is = relation->info->is;
    if (is.symmetric && !is.many) {
        return true;
    }
    NET_FOR_SECTIONS(section, net_version_of(target)) {
        const net_item *item = &client->schema.items.items[section.item];
        if (item->kind != (is.symmetric ? NET_LINKS : NET_ORDER) || item->info != relation->info) {
            continue;
        }
        if (net_goes_whole(target, section)) {
            target->has_unsorted_targets |= is.symmetric;
            net_enlist(client, NET_UNSORTED, target);
            return true;
        }
        const qn_sites *sites = qn_net_sites_of(client, target);
        if (sites == NULL) {
            return false;
        }
        // The order that lists this source may be yet to come.
        qn_list_member *member = qn_sites_member(sites, section.item, qn_entity_slot(source));
        return member == NULL || member->remote != source ||
               qn_net_note_unplaced(client, target, member);
    }
    return true;
}

static bool sort_whole(qn_client *client, const net_replica *replica, net_section section) {
    NET_FOR_LINKS(link, &client->schema.items.items[section.item], section) {
        const net_replica *other = net_replica_of(client, *link);
        if (other != NULL && other->copy.local != 0 &&
            !qn_replica_want(&client->writer.edit, other->copy.local)) {
            return false;
        }
    }
    return qn_replica_order_among(&client->writer.edit, list_of(client, replica, section.item));
}

static bool sort_lists(qn_client *client, const net_replica *replica) {
    NET_FOR_SECTIONS(section, net_version_of(replica)) {
        const net_item *item = &client->schema.items.items[section.item];
        bool is_due = false;
        if (item->kind == NET_ORDER) {
            is_due = net_goes_whole(replica, section);
        } else if (item->kind == NET_LINKS && item->info->is.many) {
            is_due = replica->has_unsorted_targets &&
                     (replica->needs_links || net_goes_whole(replica, section));
        }
        if (is_due && !sort_whole(client, replica, section)) {
            return false;
        }
    }
    return true;
}

typedef struct placing {
    qn_client *client;
    net_unplaced unplaced;
} placing;

// The members of all long sections lie in one array, so a list ends where the item changes.
static bool look_beside(int64_t distance, qn_entity *entity, const void *context) {
    const placing *from = context;
    const qn_sites *sites = from->unplaced.replica->sites;
    int64_t at = from->unplaced.member - sites->members.items + distance;
    if (at < 0 || at >= sites->members.count) {
        return false;
    }
    const qn_list_member *member = &sites->members.items[at];
    if (member->item != from->unplaced.member->item) {
        return false;
    }
    *entity = member->is_unplaced ? 0 : qn_net_to_edited(member->remote, from->client);
    return true;
}

static bool place(qn_client *client, net_unplaced unplaced) {
    unplaced.member->is_unplaced = false;
    placing from = {client, unplaced};
    return qn_replica_place(
        &client->writer.edit, list_of(client, unplaced.replica, unplaced.member->item),
        qn_net_to_edited(unplaced.member->remote, client), (qn_neighbours){look_beside, &from});
}

bool qn_net_apply_orders(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_UNSORTED) {
        if (!sort_lists(client, replica)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < client->writer.unplaced.count; i++) {
        if (!place(client, client->writer.unplaced.items[i])) {
            return false;
        }
    }
    return true;
}
