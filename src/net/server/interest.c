// What each peer wants and may have: its groups, and the keys and priorities of entities.
#include "net/server/server.h"

#include <math.h>

uint64_t qn_net_key_for(const qn_peer *peer, uint32_t slot) {
    const qn_server *server = peer->server;
    if (slot >= server->keys.capacity) {
        return 0;
    }
    const net_key *key = &server->keys.items[slot];
    uint64_t owner = qn_net_audience_of(server, slot)->owner;
    bool is_told = owner == 0 || owner == peer->id;
    return is_told && net_is_subject(server, key->entity, key->incarnation) ? key->key : 0;
}

float qn_net_priority_of(const qn_peer *peer, uint32_t slot) {
    uint64_t found = qn_id_map_get(&peer->priorities_by_slot, slot);
    if (found == 0) {
        return 1;
    }
    const net_priority *given = &peer->priorities.items[found - 1];
    return net_is_subject(peer->server, given->entity, given->incarnation) ? given->priority : 1;
}

bool qn_net_is_owner(const qn_peer *peer, uint32_t slot) {
    return qn_net_audience_of(peer->server, slot)->owner == peer->id;
}

bool qn_net_is_visible(const qn_peer *peer, uint32_t slot) {
    const qn_server *server = peer->server;
    if (slot >= server->subjects.capacity || server->subjects.items[slot].entity == 0) {
        return false;
    }
    const net_audience *audience = qn_net_audience_of(server, slot);
    bool is_owner = audience->owner == peer->id;
    if (server->subjects.items[slot].is_owner_only && !is_owner) {
        return false;
    }
    qn_visibility visibility = qn_net_rule_for(audience->rules, peer->id);
    if (visibility != QN_VISIBLE_BY_GROUP) {
        return visibility == QN_VISIBLE_ALWAYS;
    }
    return is_owner || qn_id_map_get(&peer->groups, audience->group) != 0;
}

// A peer that is not being written keeps no more doubts than there are slots.
void qn_net_doubt(qn_peer *peer, uint32_t slot) {
    net_account *account = &peer->account;
    if (account->knows_all && (account->doubts.count > peer->server->subjects.capacity ||
                               !net_push(peer->server->world, &account->doubts, slot))) {
        account->knows_all = false;
    }
}

void qn_net_doubt_all_peers(qn_server *server, uint32_t slot) {
    if (slot >= server->subjects.capacity) {
        return;
    }
    net_subject *subject = &server->subjects.items[slot];
    for (uint32_t i = 0; i < subject->viewer_count; i++) {
        qn_net_doubt(server->peers.items[net_viewer_at(subject, i)->peer], slot);
    }
    NET_FOR_PEERS(peer, server) {
        if (peer->account.knows_all && qn_net_is_visible(peer, slot)) {
            qn_net_doubt(peer, slot);
        }
    }
}

// An entity whose spawn is queued is not alive yet. It is told from a dead one by being newer than
// the slot's subject.
static bool may_be_queued(const qn_server *server, qn_entity entity) {
    const qn_world *world = server->world;
    uint32_t slot = qn_entity_slot(entity);
    if (entity == 0 || !qn_is_deferred(world)) {
        return false;
    }
    if (slot >= server->subjects.capacity) {
        return true;
    }
    const net_subject *subject = &server->subjects.items[slot];
    return !qn_alive(world, subject->entity) &&
           (entity > subject->entity || subject->incarnation != qn_incarnation(world, entity));
}

static bool refuse_as_dead(const qn_world *world, qn_entity entity) {
    char path[32];
    qn_path(world, entity, path, sizeof path);
    qn_fail(world, QN_ERROR_DEAD, "cannot say how to replicate %s: it is not alive", path);
    return false;
}

bool qn_net_need_entity(const qn_server *server, qn_entity entity) {
    return qn_alive(server->world, entity) || may_be_queued(server, entity) ||
           refuse_as_dead(server->world, entity);
}

// A key or a priority is kept by slot, where a dead handle must not push out a later one.
static bool may_replace(const qn_server *server, qn_entity entity, qn_entity holder,
                        uint32_t incarnation) {
    const qn_world *world = server->world;
    bool is_outdated = !qn_alive(world, entity) &&
                       (qn_alive(world, holder) ||
                        (entity < holder && incarnation == qn_incarnation(world, entity)));
    return is_outdated ? refuse_as_dead(world, entity) : qn_net_need_entity(server, entity);
}

qn_status qn_server_set_key(qn_server *server, qn_entity entity, uint64_t key) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    const qn_world *world = server->world;
    if (key == 0) {
        return qn_fail(world, QN_ERROR_INVALID, "a match key must not be zero");
    }
    uint32_t slot = qn_entity_slot(entity);
    net_key old = slot < server->keys.capacity ? server->keys.items[slot] : (net_key){0};
    if (!may_replace(server, entity, old.entity, old.incarnation) ||
        !net_reserve(world, &server->keys, (size_t)slot + 1)) {
        return qn_net_status(world, false);
    }
    server->keys.items[slot] = (net_key){entity, qn_incarnation(world, entity), key};
    return QN_OK;
}

qn_status qn_peer_set_priority(qn_peer *peer, qn_entity entity, float priority) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    const qn_world *world = peer->server->world;
    if (!(priority > 0) || !isfinite(priority)) {
        return qn_fail(world, QN_ERROR_INVALID, "a priority must be finite and more than zero");
    }
    uint32_t slot = qn_entity_slot(entity);
    uint64_t found = qn_id_map_get(&peer->priorities_by_slot, slot);
    net_priority old = found != 0 ? peer->priorities.items[found - 1] : (net_priority){0};
    if (!may_replace(peer->server, entity, old.entity, old.incarnation)) {
        return qn_net_status(world, false);
    }
    if (found == 0) {
        if (!qn_id_map_reserve(world, &peer->priorities_by_slot, 1) ||
            !net_reserve_more(world, &peer->priorities, 1)) {
            return qn_net_status(world, false);
        }
        found = ++peer->priorities.count;
        qn_id_map_set(&peer->priorities_by_slot, slot, found);
    }
    peer->priorities.items[found - 1] =
        (net_priority){entity, qn_incarnation(world, entity), priority};
    return QN_OK;
}

qn_status qn_peer_set_membership(qn_peer *peer, uint32_t group, bool member) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    const qn_server *server = peer->server;
    if (member == (qn_id_map_get(&peer->groups, group) != 0)) {
        return QN_OK;
    }
    if (member && !qn_id_map_reserve(server->world, &peer->groups, 1)) {
        return qn_net_status(server->world, false);
    }
    qn_id_map_set(&peer->groups, group, member);
    // Group zero has no list of members.
    peer->account.knows_all &= group != 0;
    const qn_referrers *members = server->audiences.members;
    if (members != NULL) {
        qn_referrer from;
        for (uint32_t at = 0; qn_referrers_next(members, group, &at, &from);) {
            qn_net_doubt(peer, (uint32_t)from.entity);
        }
    }
    return QN_OK;
}
