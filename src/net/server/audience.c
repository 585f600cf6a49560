// The server's copy of who may see what, and how children inherit it.
#include "net/server/server.h"

#include <assert.h>

static const net_audience everyone = {0};

const net_audience *qn_net_audience_of(const qn_server *server, uint32_t slot) {
    if (slot >= server->audiences.accesses.capacity) {
        return &everyone;
    }
    const net_access *access = &server->audiences.accesses.items[slot];
    return net_is_subject(server, access->entity, access->incarnation) ? &access->effective
                                                                       : &everyone;
}

qn_visibility qn_net_rule_for(const net_version *rules, uint64_t peer) {
    size_t low = 0;
    size_t high = rules != NULL ? rules->count / 2 : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const uint64_t *rule = &rules->cells[2 * middle];
        if (rule[0] == peer) {
            return (qn_visibility)rule[1];
        }
        if (rule[0] < peer) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return QN_VISIBLE_BY_GROUP;
}

static net_section cells_of(const net_version *rules) {
    return rules != NULL ? (net_section){(uint64_t *)rules->cells, rules->count, 0}
                         : (net_section){0};
}

bool qn_net_merge_rules(qn_server *server, net_section over, const net_version *under,
                        bool inherits_shown, net_version **merged) {
    net_section below = cells_of(under);
    net_cells *cells = &server->cells;
    *merged = NULL;
    cells->count = 0;
    if (!net_reserve(server->world, cells, (size_t)over.length + below.length)) {
        return false;
    }
    uint32_t at_over = 0;
    uint32_t at_below = 0;
    bool is_first = true;
    uint64_t last_peer = 0;
    while (at_over < over.length || at_below < below.length) {
        bool is_over = at_below == below.length ||
                       (at_over < over.length && over.cells[at_over] <= below.cells[at_below]);
        const uint64_t *rule = is_over ? &over.cells[at_over] : &below.cells[at_below];
        *(is_over ? &at_over : &at_below) += 2;
        // Of several rules for one peer, the first decides.
        bool decides = is_first || rule[0] != last_peer;
        bool is_kept = rule[1] == QN_VISIBLE_NEVER ||
                       (rule[1] == QN_VISIBLE_ALWAYS && (is_over || inherits_shown));
        if (decides && is_kept) {
            net_append(cells, rule[0]);
            net_append(cells, rule[1]);
        }
        is_first = false;
        last_peer = rule[0];
    }
    if (cells->count == 0) {
        return true;
    }
    if (net_version_is(under, cells->items, cells->count)) {
        *merged = net_hold((net_version *)under);
        return true;
    }
    *merged = net_version_make(&server->pool, cells->items, cells->count);
    return *merged != NULL;
}

net_access *qn_net_access_touch(qn_server *server, uint32_t slot) {
    net_audiences *audiences = &server->audiences;
    if (!net_reserve(server->world, &audiences->accesses, (size_t)slot + 1)) {
        return NULL;
    }
    net_access *access = &audiences->accesses.items[slot];
    if (!access->is_due) {
        access->is_due = net_push(server->world, &audiences->due, slot);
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
    return a->group == b->group && a->owner == b->owner &&
           net_same_section(cells_of(a->rules), cells_of(b->rules));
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
    const net_audience *above = parent != NULL ? &parent->effective : &everyone;

    // A group of its own shuts out all that would let a peer see past it. Being hidden still
    // counts.
    net_audience audience = access->own;
    if (!access->has_group) {
        audience.group = above->group;
        audience.owner = access->has_owner ? audience.owner : above->owner;
    }
    if (!qn_referrers_reserve(audiences->members) ||
        !qn_net_merge_rules(server, cells_of(access->own.rules), above->rules, !access->has_group,
                            &audience.rules)) {
        return false;
    }
    if (is_same_audience(&audience, &access->effective)) {
        net_release(&server->pool, audience.rules);
        return true;
    }
    // Children first, so that after a failure the difference is still there to be found.
    if (!touch_children(server, access->entity)) {
        net_release(&server->pool, audience.rules);
        return false;
    }
    if (audience.group != access->effective.group) {
        qn_referrers_forget(audiences->members, net_referrer(slot));
        if (audience.group != 0) {
            qn_referrers_note(audiences->members, net_referrer(slot), audience.group);
        }
    }
    net_release(&server->pool, access->effective.rules);
    access->effective = audience;
    qn_net_doubt_all_peers(server, slot);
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
        if (!net_push(server->world, chain, (uint32_t)(access - audiences->accesses.items))) {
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

void qn_net_audiences_clear(qn_server *server) {
    net_audiences *audiences = &server->audiences;
    for (uint32_t slot = 0; slot < audiences->accesses.capacity; slot++) {
        net_release(&server->pool, audiences->accesses.items[slot].own.rules);
        net_release(&server->pool, audiences->accesses.items[slot].effective.rules);
    }
    for (size_t i = 0; i < NET_ASPECTS; i++) {
        qn_query_destroy(audiences->changes[i]);
    }
    qn_log_destroy(audiences->log);
    qn_referrers_destroy(audiences->members);
    NET_FREE(server->world, audiences->accesses.items, audiences->due.items, audiences->chain.items,
             audiences->rules.items);
    *audiences = (net_audiences){.queued = audiences->queued};
}
