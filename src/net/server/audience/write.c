#include "net/server/audience/write.h"

#include "net/server/audience/inherit.h"
#include "net/server/audience/interest.h"
#include "net/server/audience/read.h"
#include "net/server/audience/rules.h"

// A call of the game's that changes one aspect of one entity.
typedef struct net_audience_edit {
    net_aspect aspect;
    qn_entity entity;
    uint64_t value; // the group, or a peer's id
    qn_visibility visibility;
} net_audience_edit;

typedef struct net_queued_edit {
    net_audience_edit edit;
    qn_server *server; // null once that is destroyed
    struct net_queued_edit *next;
    struct net_queued_edit **place; // what points to this one
} net_queued_edit;

// Copies a list of peers without the edit's, and then adds that if it belongs there. Peers that
// have left are dropped too, or a list would grow for as long as its entity lives.
static bool edit_list(const qn_world *world, const qn_server *server, const uint64_t *peers,
                      size_t count, const net_audience_edit *edit, qn_visibility listed,
                      net_cells *edited) {
    for (size_t i = 0; i < count; i++) {
        bool has_left = server != NULL && net_has_left(server, peers[i]);
        if (peers[i] != edit->value && !has_left && !qn_vector_push(world, edited, peers[i])) {
            return false;
        }
    }
    return edit->visibility != listed || qn_vector_push(world, edited, edit->value);
}

static qn_status write_visibility(qn_world *world, const qn_server *server,
                                  const net_audience_edit *edit) {
    const NetVisibility *found = qn_get(world, edit->entity, NetVisibility);
    if (found == NULL && edit->visibility == QN_VISIBLE_BY_GROUP) {
        return QN_OK;
    }
    NetVisibility old = found != NULL ? *found : (NetVisibility){0};
    net_cells hidden = {0};
    net_cells shown = {0};
    bool done =
        edit_list(world, server, old.hidden.items, old.hidden.count, edit, QN_VISIBLE_NEVER,
                  &hidden) &&
        edit_list(world, server, old.shown.items, old.shown.count, edit, QN_VISIBLE_ALWAYS, &shown);
    qn_status status = qn_net_status(world, done);
    if (done) {
        NetVisibility lists = {{hidden.items, hidden.count, 0}, {shown.items, shown.count, 0}};
        status = qn_set(world, edit->entity, NetVisibility, lists);
    }
    qn_memory_free(world, hidden.items);
    qn_memory_free(world, shown.items);
    return status;
}

static qn_status write_component(qn_world *world, const qn_server *server,
                                 const net_audience_edit *edit) {
    switch (edit->aspect) {
    case NET_ASPECT_GROUP:
        return qn_set(world, edit->entity, NetGroup, {(uint32_t)edit->value});
    case NET_ASPECT_OWNER:
        return qn_set(world, edit->entity, NetOwner, {edit->value});
    default:
        return write_visibility(world, server, edit);
    }
}

// Whether the slot's record is still needed for an entity that has died since the capture. The new
// one is then no subject yet, and the next capture reads it.
static bool is_taken(const net_access *access, qn_entity entity, uint32_t incarnation) {
    bool says_something = access->parent != 0 || access->has_group || access->has_owner ||
                          access->own.rules != NULL || access->own.place != 0;
    return says_something && (access->entity != entity || access->incarnation != incarnation);
}

// The copy is changed first, since observers of the write may make edits of their own.
static qn_status write_with_copy(qn_server *server, const net_audience_edit *edit) {
    qn_world *world = server->world;
    uint32_t slot = qn_entity_slot(edit->entity);
    uint32_t incarnation = qn_incarnation(world, edit->entity);
    net_access *access = qn_net_access_touch(server, slot);
    if (access == NULL) {
        return qn_last_failure(world);
    }
    if (is_taken(access, edit->entity, incarnation)) {
        return write_component(world, server, edit);
    }
    net_access before = *access;
    uint64_t rule[] = {edit->value, edit->visibility};
    net_section rules = {rule, edit->aspect == NET_ASPECT_VISIBILITY ? 2 : 0, 0};
    net_version *merged = NULL;
    if (!qn_net_merge_rules(server, rules, before.own.rules, true, &merged)) {
        return qn_last_failure(world);
    }
    access->entity = edit->entity;
    access->incarnation = incarnation;
    access->own.rules = merged;
    if (edit->aspect == NET_ASPECT_GROUP) {
        access->has_group = true;
        access->own.group = (uint32_t)edit->value;
    } else if (edit->aspect == NET_ASPECT_OWNER) {
        access->has_owner = true;
        access->own.owner = edit->value;
    }
    net_release(&server->pool, before.own.rules);
    qn_status status = write_component(world, server, edit);
    if (status != QN_OK) {
        // The copy may be ahead of the world, so nothing is sent until it has been made anew.
        server->audiences.revision = 0;
        server->capture.is_complete = false;
    }
    return status;
}

// `server` may be null.
static qn_status apply(qn_world *world, qn_server *server, const net_audience_edit *edit) {
    if (server == NULL || !server->capture.is_complete) {
        return write_component(world, server, edit);
    }
    // At the last capture none of the components was in use, so there is no copy of the links yet.
    if (server->audiences.log == NULL && !qn_net_audiences_begin(server)) {
        return qn_last_failure(world);
    }
    return write_with_copy(server, edit);
}

static void drop_queued(const qn_world *world, void *context) {
    net_queued_edit *queued = context;
    if (queued->server != NULL) {
        *queued->place = queued->next;
        if (queued->next != NULL) {
            queued->next->place = queued->place;
        }
    }
    qn_memory_free(world, queued);
}

void qn_net_abandon_edits(qn_server *server) {
    for (net_queued_edit *queued = server->audiences.queued; queued != NULL;
         queued = queued->next) {
        queued->server = NULL;
    }
    server->audiences.queued = NULL;
}

static qn_status apply_queued(qn_world *world, void *context) {
    net_queued_edit queued = *(net_queued_edit *)context;
    drop_queued(world, context);
    // As with any queued change, one to an entity that has died is dropped.
    return qn_alive(world, queued.edit.entity) ? apply(world, queued.server, &queued.edit) : QN_OK;
}

static qn_status queue(qn_server *server, const net_audience_edit *edit) {
    qn_world *world = server->world;
    net_queued_edit *queued = qn_memory_zeroed(world, sizeof *queued);
    if (queued == NULL) {
        return qn_last_failure(world);
    }
    net_queued_edit **first = &server->audiences.queued;
    *queued = (net_queued_edit){*edit, server, *first, first};
    if (*first != NULL) {
        (*first)->place = &queued->next;
    }
    *first = queued;
    qn_status status = qn_defer(world, apply_queued, drop_queued, queued);
    if (status != QN_OK) {
        drop_queued(world, queued);
    }
    return status;
}

// They are registered at their first use, so that a world which never uses them saves no trace of
// them. They are sparse, so that giving one to an entity moves none of its values.
static bool need_component(qn_server *server, net_aspect aspect) {
    qn_world *world = server->world;
    const net_audiences *audiences = &server->audiences;
    const qn_component_info *info = qn_component_get_info(world, qn_net_aspect_component(aspect));
    if (info == NULL) {
        qn_component_desc desc = {.type = qn_net_aspect_type(aspect), .is.sparse = true};
        return qn_component_register(world, &desc).id != 0;
    }
    bool was_checked =
        audiences->changes[aspect] != NULL && audiences->revision == qn_component_revision(world);
    return was_checked || qn_net_aspect_check(world, aspect, info);
}

static qn_status submit(qn_server *server, net_audience_edit edit) {
    qn_world *world = server->world;
    // It may have been spawned by a loop that was left with `break`.
    if (!qn_alive(world, edit.entity)) {
        qn_world_flush(world);
    }
    if (!qn_net_need_entity(server, edit.entity) || !need_component(server, edit.aspect)) {
        return qn_last_failure(world);
    }
    return qn_is_deferred(world) ? queue(server, &edit) : apply(world, server, &edit);
}

qn_status qn_server_set_group(qn_server *server, qn_entity entity, uint32_t group) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    return submit(
        server, (net_audience_edit){.aspect = NET_ASPECT_GROUP, .entity = entity, .value = group});
}

qn_status qn_server_set_owner(qn_server *server, qn_entity entity, qn_peer *owner) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    if (owner != NULL && owner->server != server) {
        return qn_fail(server->world, QN_ERROR_INVALID, "the owner is another server's peer");
    }
    net_audience_edit edit = {
        .aspect = NET_ASPECT_OWNER, .entity = entity, .value = qn_peer_id(owner)};
    return submit(server, edit);
}

qn_status qn_peer_set_visibility(qn_peer *peer, qn_entity entity, qn_visibility visibility) {
    if (peer == NULL) {
        return QN_ERROR_INVALID;
    }
    if (visibility != QN_VISIBLE_BY_GROUP && visibility != QN_VISIBLE_ALWAYS &&
        visibility != QN_VISIBLE_NEVER) {
        return qn_fail(peer->server->world, QN_ERROR_INVALID, "there is no such visibility");
    }
    return submit(peer->server,
                  (net_audience_edit){NET_ASPECT_VISIBILITY, entity, qn_peer_id(peer), visibility});
}

qn_status qn_server_set_sight(qn_server *server, qn_entity entity, float radius) {
    if (server == NULL) {
        return QN_ERROR_INVALID;
    }
    if (server->sight.space == NULL) {
        return qn_fail(server->world, QN_ERROR_STATE,
                       "cannot set a sight: the server has no space");
    }
    if (!(radius >= 0)) {
        return qn_fail(server->world, QN_ERROR_INVALID, "a radius must not be negative or NaN");
    }
    if (!qn_net_need_entity(server, entity) || !need_component(server, NET_ASPECT_SIGHT)) {
        return qn_last_failure(server->world);
    }
    return qn_set(server->world, entity, NetSight, {radius});
}
