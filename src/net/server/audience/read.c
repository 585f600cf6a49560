#include "net/server/audience/read.h"

#include "net/server/audience/inherit.h"
#include "net/server/audience/rules.h"
#include "net/server/core/peer.h"
#include "sdk/core.h"
#include "sdk/query.h"

// By peer, and for one peer with the rule that hides first.
static int compare_rules(const void *a, const void *b, void *context) {
    (void)context;
    const uint64_t *left = a;
    const uint64_t *right = b;
    if (left[0] != right[0]) {
        return left[0] < right[0] ? -1 : 1;
    }
    return (right[1] == QN_VISIBLE_NEVER) - (left[1] == QN_VISIBLE_NEVER);
}

static void append_rules(net_cells *rules, const uint64_t *peers, size_t count,
                         qn_visibility visibility) {
    for (size_t i = 0; i < count; i++) {
        qn_vector_append(rules, peers[i]);
        qn_vector_append(rules, visibility);
    }
}

static bool read_rules(qn_server *server, const NetVisibility *lists, net_version **read) {
    net_cells *rules = &server->audiences.rules;
    size_t count = (size_t)lists->hidden.count + lists->shown.count;
    if (count == 0) {
        return true;
    }
    rules->count = 0;
    // Two cells a rule, and as many again for the sort's scratch space.
    if (!qn_vector_reserve(server->world, rules, 4 * count)) {
        return false;
    }
    append_rules(rules, lists->hidden.items, lists->hidden.count, QN_VISIBLE_NEVER);
    append_rules(rules, lists->shown.items, lists->shown.count, QN_VISIBLE_ALWAYS);
    qn_sorter sorter = {.size = 2 * sizeof *rules->items,
                        .compare = compare_rules,
                        .scratch = rules->items + rules->count};
    qn_sort(&sorter, rules->items, count);
    return qn_net_merge_rules(server, (net_section){rules->items, rules->count, 0}, NULL, true,
                              read);
}

static const void *get_aspect(const qn_server *server, qn_entity entity, net_aspect aspect) {
    if (server->audiences.changes[aspect] == NULL) {
        return NULL;
    }
    return qn_get_id(server->world, entity, qn_net_aspect_component(aspect),
                     qn_net_aspect_type(aspect)->size);
}

static void forget_own(qn_server *server, net_access *access) {
    net_release(&server->pool, access->own.rules);
    access->own = (net_audience){0};
    access->entity = access->parent = 0;
    access->has_group = access->has_owner = false;
}

static bool read_entity(qn_server *server, qn_entity entity) {
    const qn_world *world = server->world;
    net_access *access = qn_net_access_touch(server, qn_entity_slot(entity));
    if (access == NULL) {
        return false;
    }
    if (!qn_alive(world, entity)) {
        // The record may be about a later entity in the slot already.
        if (access->entity == entity) {
            forget_own(server, access);
        }
        return true;
    }
    const NetGroup *group = get_aspect(server, entity, NET_ASPECT_GROUP);
    const NetOwner *owner = get_aspect(server, entity, NET_ASPECT_OWNER);
    const NetVisibility *lists = get_aspect(server, entity, NET_ASPECT_VISIBILITY);
    forget_own(server, access);
    access->entity = entity;
    access->incarnation = qn_incarnation(world, entity);
    access->parent = qn_target(world, entity, ChildOf);
    access->has_group = group != NULL;
    access->has_owner = owner != NULL;
    access->own.group = group != NULL ? group->id : 0;
    access->own.owner = owner != NULL ? owner->peer : 0;
    if (server->sight.space != NULL && qn_has_id(world, entity, server->sight.space->component)) {
        access->own.place = qn_entity_slot(entity) + 1;
    }
    return lists == NULL || read_rules(server, lists, &access->own.rules);
}

static bool read_matches(qn_server *server, qn_query *query) {
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        for (size_t row = 0; row < it.count; row++) {
            if (!read_entity(server, it.entities[row])) {
                qn_iter_end(&it);
                return false;
            }
        }
    }
    return it.status == QN_OK;
}

static bool read_changes(qn_server *server) {
    net_audiences *audiences = &server->audiences;
    for (qn_log_entry entry; qn_log_next(audiences->log, &entry);) {
        if (entry.kind != QN_LOG_REORDER && !read_entity(server, entry.entity)) {
            return false;
        }
    }
    for (size_t i = 0; i < NET_ASPECTS; i++) {
        if (audiences->changes[i] != NULL && !read_matches(server, audiences->changes[i])) {
            return false;
        }
    }
    return audiences->placed == NULL || read_matches(server, audiences->placed);
}

// A parent counts even if queries or the server's filter leave it out, and switching a component
// off must not give away a secret. So this leaves out nothing.
static qn_query *create_query(qn_server *server, qn_term_kind kind, const qn_component_info *info) {
    const qn_term terms[] = {{.kind = kind, .component = info->component},
                             {.kind = QN_TERM_ALLOW, .component = info->component}};
    bool can_be_off = qn_toggle_tag(server->world, info->component) != NULL;
    return qn_query_create_unhidden(server->world, (qn_fetch){.kind = QN_FETCH_ENTITY}, terms,
                                    can_be_off ? 2 : 1);
}

static bool create_sight_queries(qn_server *server) {
    net_audiences *audiences = &server->audiences;
    audiences->placed = create_query(server, QN_TERM_ADDED, server->sight.space);
    if (audiences->placed == NULL || audiences->changes[NET_ASPECT_SIGHT] == NULL) {
        return audiences->placed != NULL;
    }
    const qn_term term = QN_WITH(NetSight);
    audiences->eyes =
        qn_query_create_unhidden(server->world, (qn_fetch){.kind = QN_FETCH_ENTITY}, &term, 1);
    return audiences->eyes != NULL;
}

static bool read_children(qn_server *server) {
    qn_query *children =
        create_query(server, QN_TERM_WITH, qn_component_get_info(server->world, QN_ID(ChildOf)));
    bool done = children != NULL && read_matches(server, children);
    qn_query_destroy(children);
    return done;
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
    qn_query_destroy(audiences->placed);
    qn_query_destroy(audiences->eyes);
    qn_log_destroy(audiences->log);
    qn_referrers_destroy(audiences->carried);
    qn_referrers_destroy(audiences->members);
    qn_memory_free(server->world, audiences->accesses.items);
    qn_memory_free(server->world, audiences->due.items);
    qn_memory_free(server->world, audiences->chain.items);
    qn_memory_free(server->world, audiences->rules.items);
    *audiences = (net_audiences){.queued = audiences->queued};
}

// Makes new readers. A new change query sees every value as changed, which leaves only the links to
// be read here.
static bool start_afresh(qn_server *server) {
    qn_world *world = server->world;
    net_audiences *audiences = &server->audiences;
    // An entity that the new copy does not mention may have been hidden by the old one.
    if (audiences->accesses.capacity > 0) {
        NET_FOR_PEERS(peer, server) {
            peer->table.has_reviewed_all = false;
        }
    }
    qn_net_audiences_clear(server);
    qn_component logged[NET_ASPECTS + 2] = {QN_ID(ChildOf)};
    size_t count = 1;
    for (net_aspect aspect = 0; aspect < NET_ASPECTS; aspect++) {
        const qn_component_info *info =
            qn_component_get_info(world, qn_net_aspect_component(aspect));
        if (info == NULL) {
            continue;
        }
        if (!qn_net_aspect_check(world, aspect, info)) {
            return false;
        }
        audiences->changes[aspect] = create_query(server, QN_TERM_CHANGED, info);
        if (audiences->changes[aspect] == NULL) {
            return false;
        }
        logged[count++] = info->component;
    }
    if (server->sight.space != NULL) {
        if (!create_sight_queries(server)) {
            return false;
        }
        logged[count++] = server->sight.space->component;
    }
    if (count == 1) {
        return true;
    }
    audiences->log = qn_log_create(world, &(qn_log_desc){.components = logged, .count = count});
    audiences->members = qn_referrers_create(world);
    audiences->carried = qn_referrers_create(world);
    return audiences->log != NULL && audiences->members != NULL && audiences->carried != NULL &&
           read_children(server);
}

static bool read_world(qn_server *server) {
    net_audiences *audiences = &server->audiences;
    uint64_t revision = qn_component_revision(server->world);
    bool has_lost_track = audiences->revision != revision ||
                          (audiences->log != NULL && qn_log_fell_behind(audiences->log));
    bool done = !has_lost_track || start_afresh(server);
    if (done && audiences->log != NULL) {
        done = read_changes(server) && qn_net_audiences_settle(server);
    }
    // The readers have moved past what a failure left unread.
    audiences->revision = done ? revision : 0;
    return done;
}

bool qn_net_audiences_capture(qn_server *server) {
    if (server->audiences.queued != NULL) {
        qn_fail(server->world, QN_ERROR_STATE,
                "cannot capture while a change of who may see an entity is queued");
        return false;
    }
    return read_world(server);
}

bool qn_net_audiences_begin(qn_server *server) {
    if (read_world(server)) {
        return true;
    }
    server->capture.is_complete = false;
    return false;
}
