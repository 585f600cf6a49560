#include "scene/apply/audience.h"

#include "sdk/space.h"

#include <quoin/audience.h>
#include <quoin/relation.h>

bool qn_world_has_audiences(const qn_world *world) {
    return qn_component_get_info(world, QN_ID(NetGroup)) != NULL ||
           qn_component_get_info(world, QN_ID(NetOwner)) != NULL ||
           qn_component_get_info(world, QN_ID(NetVisibility)) != NULL ||
           qn_space_watched_at(world, 0) != NULL;
}

// A file may have given the name to another type, which then says nothing of who sees an entity.
static bool is_in_use(qn_load *load, qn_component component, const qn_type *described) {
    const qn_component_info *info = qn_component_get_info(load->world, component);
    if (info == NULL || info->is.relation) {
        return false;
    }
    const qn_type *wanted = qn_type_create(load->world, described);
    if (wanted == NULL) {
        return qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    bool suits = qn_type_same_layout(wanted, info->type);
    qn_type_destroy(load->world, wanted);
    return suits;
}

typedef QN_VECTOR(uint64_t) peer_list;

// What has been found so far, on the way up from the entity.
typedef struct inherited_audience {
    const NetGroup *group;
    const NetOwner *owner;
    peer_list hidden;
    peer_list shown;
} inherited_audience;

static bool lists(const peer_list *peers, uint64_t peer) {
    for (size_t i = 0; i < peers->count; i++) {
        if (peers->items[i] == peer) {
            return true;
        }
    }
    return false;
}

// The nearest word about a peer decides.
static void add_peers(qn_load *load, const inherited_audience *found, const uint64_t *peers,
                      size_t count, peer_list *list) {
    for (size_t i = 0; i < count; i++) {
        if (lists(&found->hidden, peers[i]) || lists(&found->shown, peers[i])) {
            continue;
        }
        if (!qn_load_push(load, list, peers[i])) {
            return;
        }
    }
}

static void add_value(qn_load *load, qn_value_list *values, qn_component component, size_t size,
                      const void *data) {
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].component.id == component.id) {
            return;
        }
    }
    qn_load_push(load, values, (qn_value){component, size, data});
}

static uint64_t *copy_peers(qn_load *load, const peer_list *peers) {
    uint64_t *copy = peers->count > 0 ? QN_SCRATCH(load, uint64_t, peers->count) : NULL;
    if (copy != NULL) {
        memcpy(copy, peers->items, peers->count * sizeof *copy);
    }
    return copy;
}

static void add_visibility(qn_load *load, qn_value_list *values, const inherited_audience *found) {
    NetVisibility *value = QN_SCRATCH(load, NetVisibility, 1);
    if (value != NULL) {
        *value = (NetVisibility){{copy_peers(load, &found->hidden), found->hidden.count, 0},
                                 {copy_peers(load, &found->shown), found->shown.count, 0}};
        add_value(load, values, QN_ID(NetVisibility), sizeof *value, value);
    }
}

// A server takes an entity to be where its nearest ancestor is. With none, it is seen from
// anywhere.
static void add_position(qn_load *load, qn_entity entity, qn_entity survivor,
                         const qn_component_info *space, qn_value_list *values) {
    const qn_world *world = load->world;
    qn_entity at = entity;
    while (at != survivor && !qn_has_id(world, at, space->component)) {
        at = qn_target(world, at, ChildOf);
    }
    if (at != entity && at != survivor) {
        size_t size = space->type->size;
        add_value(load, values, space->component, size,
                  qn_get_id(world, at, space->component, size));
    }
}

bool qn_keep_audience(qn_load *load, qn_entity entity, qn_entity survivor, qn_value_list *values) {
    const qn_world *world = load->world;
    bool has_groups = is_in_use(load, QN_ID(NetGroup), QN_TYPE(NetGroup));
    bool has_owners = is_in_use(load, QN_ID(NetOwner), QN_TYPE(NetOwner));
    bool has_lists = is_in_use(load, QN_ID(NetVisibility), QN_TYPE(NetVisibility));
    inherited_audience found = {0};
    size_t own_peers = 0;
    for (qn_entity at = entity; at != survivor; at = qn_target(world, at, ChildOf)) {
        // A group shuts out the owner and the showings of all above it, but not their hidings.
        bool is_shut_out = found.group != NULL;
        const NetVisibility *said = has_lists ? qn_get(world, at, NetVisibility) : NULL;
        if (said != NULL) {
            add_peers(load, &found, said->hidden.items, said->hidden.count, &found.hidden);
        }
        if (said != NULL && !is_shut_out) {
            add_peers(load, &found, said->shown.items, said->shown.count, &found.shown);
        }
        if (has_owners && found.owner == NULL && !is_shut_out) {
            found.owner = qn_get(world, at, NetOwner);
        }
        if (has_groups && found.group == NULL) {
            found.group = qn_get(world, at, NetGroup);
        }
        if (at == entity) {
            own_peers = found.hidden.count + found.shown.count;
        }
    }
    if (found.group != NULL && !qn_has(world, entity, NetGroup)) {
        add_value(load, values, QN_ID(NetGroup), sizeof *found.group, found.group);
    }
    if (found.owner != NULL && !qn_has(world, entity, NetOwner)) {
        add_value(load, values, QN_ID(NetOwner), sizeof *found.owner, found.owner);
    }
    if (found.hidden.count + found.shown.count > own_peers) {
        add_visibility(load, values, &found);
    }
    for (size_t i = 0; qn_space_watched_at(world, i) != NULL; i++) {
        add_position(load, entity, survivor, qn_space_watched_at(world, i), values);
    }
    qn_heap_free(qn_world_heap(world), found.hidden.items);
    qn_heap_free(qn_world_heap(world), found.shown.items);
    return !qn_load_failed(load);
}
