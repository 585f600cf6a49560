// Who may see what: groups, owners, and each peer's own rules.
#include "server.h"

#include <math.h>

static bool is_about(const qn_server *server, uint32_t slot, qn_entity entity,
                     uint32_t incarnation) {
    const net_subject *subject = &server->subjects.items[slot];
    return subject->entity == entity && subject->incarnation == incarnation;
}

const net_setting *qn_net_setting_of(const qn_server *server, uint32_t slot) {
    static const net_setting none;
    const net_setting *setting =
        slot < server->settings.capacity ? &server->settings.items[slot] : &none;
    return is_about(server, slot, setting->entity, setting->incarnation) ? setting : &none;
}

const net_rule *qn_net_rule_of(const qn_peer *peer, uint32_t slot) {
    static const net_rule none = {.priority = 1};
    uint64_t found = qn_id_map_get(&peer->rules_by_slot, slot);
    const net_rule *rule = found != 0 ? &peer->rules.items[found - 1] : &none;
    return found != 0 && is_about(peer->server, slot, rule->entity, rule->incarnation) ? rule
                                                                                       : &none;
}

bool qn_net_is_visible(const qn_peer *peer, uint32_t slot) {
    const qn_server *server = peer->server;
    if (slot >= server->subjects.capacity || server->subjects.items[slot].entity == 0) {
        return false;
    }
    qn_visibility visibility = qn_net_rule_of(peer, slot)->visibility;
    const net_setting *setting = qn_net_setting_of(server, slot);
    return visibility != QN_VISIBLE_BY_GROUP
               ? visibility == QN_VISIBLE_ALWAYS
               : setting->owner == peer->serial ||
                     qn_id_map_get(&peer->groups, setting->group) != 0;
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

// An entity whose spawn is queued is not alive yet. It is told from a dead one by being no older
// than the slot's subject, and than the `holder` whose place it would take.
static bool is_queued(const qn_server *server, qn_entity entity, qn_entity holder,
                      uint32_t incarnation) {
    const qn_world *world = server->world;
    uint32_t slot = qn_entity_slot(entity);
    qn_entity subject = slot < server->subjects.capacity ? server->subjects.items[slot].entity : 0;
    return entity != 0 && qn_is_deferred(world) && !qn_alive(world, subject) &&
           !qn_alive(world, holder) &&
           (entity >= holder || incarnation != qn_incarnation(world, entity));
}

static bool need_entity(const qn_server *server, qn_entity entity, qn_entity holder,
                        uint32_t incarnation) {
    const qn_world *world = server->world;
    if (qn_alive(world, entity) || is_queued(server, entity, holder, incarnation)) {
        return true;
    }
    char path[32];
    qn_path(world, entity, path, sizeof path);
    qn_fail(world, QN_ERROR_DEAD, "cannot say how to replicate %s: it is not alive", path);
    return false;
}

static net_setting *claim_setting(qn_server *server, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    net_setting old =
        slot < server->settings.capacity ? server->settings.items[slot] : (net_setting){0};
    if (!need_entity(server, entity, old.entity, old.incarnation) ||
        !net_reserve(server->world, &server->settings, (size_t)slot + 1)) {
        return NULL;
    }
    net_setting *setting = &server->settings.items[slot];
    uint32_t incarnation = qn_incarnation(server->world, entity);
    if (setting->entity != entity || setting->incarnation != incarnation) {
        // A subject that died since the capture must not come into view for losing its setting.
        if (slot < server->subjects.capacity && !is_about(server, slot, entity, incarnation)) {
            qn_net_subject_end(server, slot);
        }
        *setting = (net_setting){.entity = entity, .incarnation = incarnation};
        qn_referrers_forget(server->members, net_referrer(slot));
    }
    return setting;
}

qn_status qn_server_set_group(qn_server *server, qn_entity entity, uint32_t group) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    uint32_t slot = qn_entity_slot(entity);
    net_setting *setting = claim_setting(server, entity);
    if (setting == NULL || !qn_referrers_reserve(server->members)) {
        return qn_net_status(server->world, false);
    }
    if (setting->group != group) {
        setting->group = group;
        qn_referrers_forget(server->members, net_referrer(slot));
        if (group != 0) {
            qn_referrers_note(server->members, net_referrer(slot), group);
        }
        qn_net_doubt_all_peers(server, slot);
    }
    return QN_OK;
}

qn_status qn_server_set_owner(qn_server *server, qn_entity entity, qn_peer *owner) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    if (owner != NULL && owner->server != server) {
        return qn_fail(server->world, QN_ERROR_INVALID, "the owner is another server's peer");
    }
    net_setting *setting = claim_setting(server, entity);
    if (setting != NULL) {
        setting->owner = owner != NULL ? owner->serial : 0;
        qn_net_doubt_all_peers(server, qn_entity_slot(entity));
    }
    return qn_net_status(server->world, setting != NULL);
}

qn_status qn_server_set_key(qn_server *server, qn_entity entity, uint64_t key) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    if (key == 0) {
        return qn_fail(server->world, QN_ERROR_INVALID, "a match key must not be zero");
    }
    net_setting *setting = claim_setting(server, entity);
    if (setting != NULL) {
        setting->key = key;
    }
    return qn_net_status(server->world, setting != NULL);
}

static net_rule *claim_rule(qn_peer *peer, qn_entity entity) {
    qn_server *server = peer->server;
    uint32_t slot = qn_entity_slot(entity);
    uint64_t found = qn_id_map_get(&peer->rules_by_slot, slot);
    net_rule old = found != 0 ? peer->rules.items[found - 1] : (net_rule){0};
    if (!need_entity(server, entity, old.entity, old.incarnation) ||
        !qn_id_map_reserve(server->world, &peer->rules_by_slot, 1) ||
        (found == 0 && !net_push(server->world, &peer->rules, (net_rule){0}))) {
        return NULL;
    }
    found = found != 0 ? found : peer->rules.count;
    qn_id_map_set(&peer->rules_by_slot, slot, found);
    net_rule *rule = &peer->rules.items[found - 1];
    uint32_t incarnation = qn_incarnation(server->world, entity);
    if (rule->entity != entity || rule->incarnation != incarnation) {
        if (slot < server->subjects.capacity && !is_about(server, slot, entity, incarnation)) {
            qn_net_subject_end(server, slot);
        }
        *rule = (net_rule){.entity = entity, .incarnation = incarnation, .priority = 1};
    }
    return rule;
}

qn_status qn_peer_set_visibility(qn_peer *peer, qn_entity entity, qn_visibility visibility) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    if (visibility != QN_VISIBLE_BY_GROUP && visibility != QN_VISIBLE_ALWAYS &&
        visibility != QN_VISIBLE_NEVER) {
        return qn_fail(peer->server->world, QN_ERROR_INVALID, "there is no such visibility");
    }
    net_rule *rule = claim_rule(peer, entity);
    if (rule != NULL && rule->visibility != visibility) {
        rule->visibility = visibility;
        qn_net_doubt(peer, qn_entity_slot(entity));
    }
    return qn_net_status(peer->server->world, rule != NULL);
}

qn_status qn_peer_set_priority(qn_peer *peer, qn_entity entity, float priority) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    if (!(priority > 0) || !isfinite(priority)) {
        return qn_fail(peer->server->world, QN_ERROR_INVALID,
                       "a priority must be finite and more than zero");
    }
    net_rule *rule = claim_rule(peer, entity);
    if (rule != NULL) {
        rule->priority = priority;
    }
    return qn_net_status(peer->server->world, rule != NULL);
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
    peer->account.knows_all &= group != 0;
    qn_referrer from;
    for (uint32_t at = 0; qn_referrers_next(server->members, group, &at, &from);) {
        qn_net_doubt(peer, (uint32_t)from.entity);
    }
    return QN_OK;
}
