// Putting lists of links in the server's order, at both ends. Between edits, the links that a
// version lists stand in its order, so in a long list only the new ones have to be moved.
#include "net/client/apply.h"

#include <assert.h>

static qn_link_list list_of(const qn_client *client, const net_replica *replica, uint32_t item) {
    const net_item *about = &client->schema.items.items[item];
    return (qn_link_list){about->info->component, replica->local, about->kind == NET_ORDER};
}

bool qn_net_list_links(qn_client *client, qn_link_list list) {
    net_cells *entities = &client->entities;
    size_t count = qn_edit_list(client->edit, list, entities->items, entities->capacity);
    if (count > entities->capacity) {
        if (!net_reserve(client->world, entities, count)) {
            return false;
        }
        qn_edit_list(client->edit, list, entities->items, count);
    }
    entities->count = (uint32_t)count;
    return true;
}

bool qn_net_note_unplaced(qn_client *client, const net_replica *replica, net_member *member) {
    member->is_unplaced =
        net_push(client->world, &client->unplaced, (net_unplaced){replica, member});
    return member->is_unplaced;
}

bool qn_net_note_source(qn_client *client, net_replica *target, const net_item *relation,
                        qn_entity source) {
    NET_FOR_SECTIONS(section, net_version_of(target)) {
        const net_item *item = &client->schema.items.items[section.item];
        if (item->kind != NET_ORDER || item->info != relation->info) {
            continue;
        }
        if (net_goes_whole(target, section)) {
            net_enlist(client, NET_UNSORTED, target);
            return true;
        }
        const net_mentions *mentions = qn_net_mentions_of(client, target);
        if (mentions == NULL) {
            return false;
        }
        // The order that lists this source may be yet to come.
        net_member *member = qn_net_find_member(mentions, section.item, source);
        return member == NULL || qn_net_note_unplaced(client, target, member);
    }
    return true;
}

// The entities that the section names trade places among themselves.
static bool sort_whole(qn_client *client, const net_replica *replica, net_section section) {
    qn_link_list list = list_of(client, replica, section.item);
    if (!qn_net_list_links(client, list) ||
        !net_reserve(client->world, &client->ranked, client->entities.count)) {
        return false;
    }
    if (client->entities.count < 2) {
        return true;
    }
    uint64_t mark = ++client->marks;
    qn_entity *linked = client->entities.items;
    for (uint32_t i = 0; i < client->entities.count; i++) {
        net_replica *other = net_replica_in(client, &client->by_local, linked[i]);
        if (other != NULL) {
            other->was_marked = mark;
        }
    }
    client->ranked.count = 0;
    NET_FOR_LINKS(link, &client->schema.items.items[section.item], section) {
        net_replica *other = net_replica_of(client, *link);
        if (other != NULL && other->was_marked == mark && other->is_marked != mark) {
            other->is_marked = mark;
            net_append(&client->ranked, other->local);
        }
    }
    bool differs = false;
    for (uint32_t i = 0, next = 0; i < client->entities.count; i++) {
        const net_replica *other = net_replica_in(client, &client->by_local, linked[i]);
        if (other != NULL && other->is_marked == mark) {
            differs |= linked[i] != client->ranked.items[next];
            linked[i] = client->ranked.items[next++];
        }
    }
    return !differs || qn_edit_order(client->edit, list, linked, client->entities.count) == QN_OK;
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

// The member's entity, if its link is there and stands in its place. Otherwise null.
static qn_entity if_placed(qn_client *client, qn_link_list list, const net_member *member) {
    qn_entity entity = member->is_unplaced ? 0 : qn_net_to_edited(member->remote, client);
    return entity != 0 && qn_edit_lists(client->edit, list, entity) ? entity : 0;
}

// Moves a member next to the nearest that is in place. The search goes both ways at once, so that
// it costs the shorter side of the gap that it splits: n log n steps for a list, in any order.
static bool place(qn_client *client, net_unplaced unplaced) {
    const net_member *members = unplaced.replica->mentions->members.items;
    uint32_t count = unplaced.replica->mentions->members.count;
    uint32_t item = unplaced.member->item;
    uint32_t at = (uint32_t)(unplaced.member - members);
    qn_link_list list = list_of(client, unplaced.replica, item);
    qn_entity entity = qn_net_to_edited(unplaced.member->remote, client);
    assert(entity != 0);
    unplaced.member->is_unplaced = false;
    for (uint32_t distance = 1;; distance++) {
        bool has_earlier = distance <= at && members[at - distance].item == item;
        bool has_later = distance < count - at && members[at + distance].item == item;
        if (!has_earlier && !has_later) {
            return true;
        }
        qn_entity earlier = has_earlier ? if_placed(client, list, &members[at - distance]) : 0;
        if (earlier != 0) {
            return qn_edit_place(client->edit, list, entity, earlier, true) == QN_OK;
        }
        qn_entity later = has_later ? if_placed(client, list, &members[at + distance]) : 0;
        if (later != 0) {
            return qn_edit_place(client->edit, list, entity, later, false) == QN_OK;
        }
    }
}

bool qn_net_show_orders(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_UNSORTED) {
        if (!sort_lists(client, replica)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < client->unplaced.count; i++) {
        if (!place(client, client->unplaced.items[i])) {
            return false;
        }
    }
    return true;
}
