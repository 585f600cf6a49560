#include "net/server/audience/visibility.h"

#include "net/server/audience/rules.h"

const net_audience *qn_net_audience_of(const qn_server *server, uint32_t slot) {
    if (slot >= server->audiences.accesses.capacity) {
        return &net_everyone;
    }
    const net_access *access = &server->audiences.accesses.items[slot];
    return net_is_subject(server, access->entity, access->incarnation) ? &access->effective
                                                                       : &net_everyone;
}

const net_audience *qn_net_audience_of_entity(const qn_server *server, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    if (slot >= server->audiences.accesses.capacity) {
        return &net_everyone;
    }
    const net_access *access = &server->audiences.accesses.items[slot];
    return access->entity == entity ? &access->effective : &net_everyone;
}

// A resource is nowhere in particular, whatever its type.
static bool is_near(const qn_peer *peer, uint32_t slot, const net_audience *audience) {
    return audience->place == 0 || qn_id_map_get(&peer->eyes.near, audience->place - 1) != 0 ||
           net_subject_at(peer->server, slot)->is_resource;
}

bool qn_net_is_owner(const qn_peer *peer, uint32_t slot) {
    return qn_net_audience_of(peer->server, slot)->owner == peer->id;
}

bool qn_net_is_visible(const qn_peer *peer, uint32_t slot) {
    const qn_server *server = peer->server;
    if (slot >= server->subjects.capacity || net_subject_at(server, slot)->entity == 0) {
        return false;
    }
    const net_audience *audience = qn_net_audience_of(server, slot);
    bool is_owner = audience->owner == peer->id;
    if (net_subject_at(server, slot)->is_owner_only && !is_owner) {
        return false;
    }
    // A rule for this peer outranks owning, groups and distance.
    qn_visibility visibility = qn_net_rule_for(audience->rules, peer->id);
    if (visibility != QN_VISIBLE_BY_GROUP) {
        return visibility == QN_VISIBLE_ALWAYS;
    }
    return is_owner || (qn_id_map_get(&peer->interest.groups, audience->group) != 0 &&
                        is_near(peer, slot, audience));
}

void qn_net_review_later(qn_peer *peer, uint32_t slot) {
    net_entry_table *table = &peer->table;
    if (!table->has_reviewed_all) {
        return;
    }
    // Reviewing every slot is always right. It is the way out when memory is short, and keeps the
    // list of a peer that is not being written from growing without end.
    if (table->to_review.count > peer->server->subjects.capacity ||
        !qn_vector_push(peer->server->world, &table->to_review, slot)) {
        table->has_reviewed_all = false;
    }
}

void qn_net_review_for_all_peers(qn_server *server, uint32_t slot) {
    if (slot >= server->subjects.capacity) {
        return;
    }
    net_subject *subject = net_subject_at(server, slot);
    for (uint32_t i = 0; i < subject->viewer_count; i++) {
        qn_net_review_later(server->peers.list.items[net_viewer_at(subject, i)->peer], slot);
    }
    NET_FOR_PEERS(peer, server) {
        if (peer->table.has_reviewed_all && qn_net_is_visible(peer, slot)) {
            qn_net_review_later(peer, slot);
        }
    }
}
