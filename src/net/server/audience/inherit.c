#include "net/server/audience/inherit.h"

#include "net/server/audience/rules.h"
#include "net/server/audience/visibility.h"

net_access *qn_net_access_touch(qn_server *server, uint32_t slot) {
    net_audiences *audiences = &server->audiences;
    if (!qn_vector_reserve(server->world, &audiences->accesses, (size_t)slot + 1)) {
        return NULL;
    }
    net_access *access = &audiences->accesses.items[slot];
    if (!access->is_due) {
        access->is_due = qn_vector_push(server->world, &audiences->due, slot);
    }
    return access->is_due ? access : NULL;
}

// Null for an entity that has no record.
static net_access *access_of(const net_audiences *audiences, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    if (entity == 0 || slot >= audiences->accesses.capacity) {
        return NULL;
    }
    net_access *access = &audiences->accesses.items[slot];
    return access->entity == entity ? access : NULL;
}

static bool is_same_audience(const net_audience *a, const net_audience *b) {
    return a->group == b->group && a->place == b->place && a->owner == b->owner &&
           net_same_section(net_rule_cells(a->rules), net_rule_cells(b->rules));
}

static bool touch_children(qn_server *server, qn_entity parent) {
    if (!qn_alive(server->world, parent)) {
        return true;
    }
    for (qn_walk child = qn_sources(server->world, parent, ChildOf); qn_walk_next(&child);) {
        if (access_of(&server->audiences, child.entity) != NULL &&
            qn_net_access_touch(server, qn_entity_slot(child.entity)) == NULL) {
            return false;
        }
    }
    return true;
}

// The parent's effective audience must be up to date.
static bool inherit(qn_server *server, uint32_t slot) {
    net_audiences *audiences = &server->audiences;
    net_access *access = &audiences->accesses.items[slot];
    const net_access *parent = access_of(audiences, access->parent);
    const net_audience *above = parent != NULL ? &parent->effective : &net_everyone;

    // A group of its own shuts out all that would let a peer see past it. Being hidden still
    // counts.
    net_audience audience = access->own;
    if (!access->has_group) {
        audience.group = above->group;
        if (!access->has_owner) {
            audience.owner = above->owner;
        }
    }
    if (audience.place == 0) {
        audience.place = above->place;
    }
    if (!qn_referrers_reserve(audiences->members) || !qn_referrers_reserve(audiences->carried) ||
        !qn_net_merge_rules(server, net_rule_cells(access->own.rules), above->rules,
                            !access->has_group, &audience.rules)) {
        return false;
    }
    // Nothing below it can change because of it, so the walk ends here.
    if (is_same_audience(&audience, &access->effective)) {
        net_release(&server->pool, audience.rules);
        return true;
    }
    // Children first, so that after a failure the difference is still there to be found.
    if (!touch_children(server, access->entity)) {
        net_release(&server->pool, audience.rules);
        return false;
    }
    // The members of a group are listed, so that a peer which joins it reviews only those.
    if (audience.group != access->effective.group) {
        qn_referrers_forget(audiences->members, net_referrer(slot));
        if (audience.group != 0) {
            qn_referrers_note(audiences->members, net_referrer(slot), audience.group);
        }
    }
    if (audience.place != access->effective.place) {
        qn_referrers_forget(audiences->carried, net_referrer(slot));
        if (audience.place != 0 && audience.place != slot + 1) {
            qn_referrers_note(audiences->carried, net_referrer(slot), audience.place - 1);
        }
    }
    net_release(&server->pool, access->effective.rules);
    access->effective = audience;
    qn_net_review_for_all_peers(server, slot);
    return true;
}

// Settles an entity after its ancestors. Each is visited once in a round, however many are due
// below it and in whatever order, so a deep tree costs no more than its size.
static bool settle_from_above(qn_server *server, uint32_t slot) {
    net_audiences *audiences = &server->audiences;
    net_numbers *chain = &audiences->chain;
    chain->count = 0;
    net_access *access = &audiences->accesses.items[slot];
    while (access != NULL && access->round != audiences->round) {
        access->round = audiences->round;
        if (!qn_vector_push(server->world, chain, (uint32_t)(access - audiences->accesses.items))) {
            return false;
        }
        access = access_of(audiences, access->parent);
    }
    while (chain->count > 0) {
        if (!inherit(server, chain->items[--chain->count])) {
            return false;
        }
    }
    return true;
}

static void begin_round(net_audiences *audiences) {
    // Once the count wraps, an old mark could pass for this round's.
    if (audiences->round == UINT32_MAX) {
        for (uint32_t slot = 0; slot < audiences->accesses.capacity; slot++) {
            audiences->accesses.items[slot].round = 0;
        }
        audiences->round = 0;
    }
    audiences->round++;
}

bool qn_net_audiences_settle(qn_server *server) {
    net_audiences *audiences = &server->audiences;
    net_numbers *due = &audiences->due;
    if (due->count == 0) {
        return true;
    }
    assert(audiences->members != NULL);
    begin_round(audiences);
    // The list grows meanwhile, and stays whole after a failure.
    for (uint32_t i = 0; i < due->count; i++) {
        if (!settle_from_above(server, due->items[i])) {
            return false;
        }
    }
    while (due->count > 0) {
        audiences->accesses.items[due->items[--due->count]].is_due = false;
    }
    return true;
}
