#include "net/server/audience/interest.h"

#include "net/server/audience/visibility.h"

#include <math.h>

uint64_t qn_net_key_for(const qn_peer *peer, uint32_t slot) {
    const qn_server *server = peer->server;
    if (slot >= server->keys.capacity) {
        return 0;
    }
    const net_key *key = &server->keys.items[slot];
    uint64_t owner = qn_net_audience_of(server, slot)->owner;
    // A key matches a guess of the owner's, and could match a different guess of anyone else's.
    bool is_told = owner == 0 || owner == peer->id;
    return is_told && net_is_subject(server, key->entity, key->incarnation) ? key->key : 0;
}

float qn_net_priority_of(const qn_peer *peer, uint32_t slot) {
    uint64_t found = qn_id_map_get(&peer->interest.priorities_by_slot, slot);
    if (found == 0) {
        return 1;
    }
    const net_priority *given = &peer->interest.priorities.items[found - 1];
    return net_is_subject(peer->server, given->entity, given->incarnation) ? given->priority : 1;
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
    const net_subject *subject = net_subject_at(server, slot);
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
        !qn_vector_reserve(world, &server->keys, (size_t)slot + 1)) {
        return qn_last_failure(world);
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
    uint64_t found = qn_id_map_get(&peer->interest.priorities_by_slot, slot);
    net_priority old = found != 0 ? peer->interest.priorities.items[found - 1] : (net_priority){0};
    if (!may_replace(peer->server, entity, old.entity, old.incarnation)) {
        return qn_last_failure(world);
    }
    if (found == 0) {
        if (!qn_id_map_reserve(world, &peer->interest.priorities_by_slot, 1) ||
            !qn_vector_reserve_more(world, &peer->interest.priorities, 1)) {
            return qn_last_failure(world);
        }
        found = ++peer->interest.priorities.count;
        qn_id_map_set(&peer->interest.priorities_by_slot, slot, found);
    }
    peer->interest.priorities.items[found - 1] =
        (net_priority){entity, qn_incarnation(world, entity), priority};
    return QN_OK;
}

qn_status qn_peer_set_membership(qn_peer *peer, uint32_t group, bool member) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_server *server = peer->server;
    if (member == (qn_id_map_get(&peer->interest.groups, group) != 0)) {
        return QN_OK;
    }
    if (member && !qn_id_map_reserve(server->world, &peer->interest.groups, 1)) {
        return qn_last_failure(server->world);
    }
    qn_id_map_set(&peer->interest.groups, group, member);
    // Group zero has no list of members.
    if (group == 0) {
        peer->table.has_reviewed_all = false;
        if (server->naming == QN_NAMING_AUTO) {
            server->naming = QN_NAMING_ALIASES;
        }
    }
    const qn_referrers *members = server->audiences.members;
    if (members != NULL) {
        qn_referrer from;
        for (uint32_t at = 0; qn_referrers_next(members, group, &at, &from);) {
            qn_net_review_later(peer, (uint32_t)from.entity);
        }
    }
    return QN_OK;
}
