// Bringing the world into line with the replicas: despawns, then spawns, then all the rest, so
// that entities which arrive together find each other.
#include "client.h"

static void patch_referrers(qn_client *client, const net_replica *target) {
    qn_referrer from;
    for (uint32_t at = 0;
         qn_referrers_next(client->referrers, qn_entity_slot(target->remote), &at, &from);) {
        net_replica *referrer = &client->replicas.items[from.entity];
        referrer->needs_patches = true;
        net_enlist(client, NET_DUE, referrer);
    }
}

static bool list_owning(qn_client *client) {
    const qn_world *world = client->world;
    if (client->owning_revision == qn_component_revision(world)) {
        return true;
    }
    client->owning.count = 0;
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        if (info->is.owned && !net_push(world, &client->owning, info->component)) {
            return false;
        }
    }
    client->owning_revision = qn_component_revision(world);
    return true;
}

static bool despawn_alone(qn_client *client, qn_entity entity) {
    qn_world *world = client->world;
    bool done = list_owning(client);
    for (uint32_t i = 0; done && i < client->owning.count && qn_alive(world, entity); i++) {
        qn_component relation = client->owning.items[i];
        done = qn_source_count_id(world, entity, relation) == 0 ||
               net_is_over(qn_replace_id(world, entity, relation, &(qn_source_list){0}));
    }
    return done && (!qn_alive(world, entity) || net_is_over(qn_despawn(world, entity)));
}

static bool holds_local(const qn_client *client, const net_replica *replica) {
    return net_replica_in(client, &client->by_local, replica->local) == replica;
}

static bool take_away(qn_client *client, net_replica *replica) {
    if (holds_local(client, replica)) {
        if (replica->resource != NULL
                ? !net_is_over(qn_remove_resource_id(client->world, replica->resource->component))
                : !despawn_alone(client, replica->local)) {
            return false;
        }
        qn_id_map_set(&client->by_local, replica->local, 0);
    }
    if (qn_id_map_get(&client->by_key, replica->key) == replica->local) {
        qn_id_map_set(&client->by_key, replica->key, 0);
    }
    patch_referrers(client, replica);
    client->weight -= replica->weight;
    replica->weight = 0;
    replica->remote = replica->local = 0;
    replica->is_doomed = replica->is_new = replica->needs_patches = false;
    net_append(&client->spare, net_index_of(client, replica));
    return true;
}

// The server may have given a resource a new entity. Of two that claim it, the later has it.
static bool claim_resource(qn_client *client, net_replica *replica) {
    qn_world *world = client->world;
    qn_component component = replica->resource->component;
    qn_entity entity = qn_resource_entity_id(world, component);
    const net_replica *holder = net_replica_in(client, &client->by_local, entity);
    const net_kept *rival = holder != NULL ? net_newest(holder) : NULL;
    if (rival != NULL && rival->stamp > net_newest(replica)->stamp) {
        return true;
    }
    replica->is_unknown = true;
    if (!qn_net_show_values(client, replica, net_newest(replica)->version)) {
        return false;
    }
    replica->local = qn_resource_entity_id(world, component);
    return true;
}

static bool bring(qn_client *client, net_replica *replica) {
    qn_world *world = client->world;
    if (!qn_id_map_reserve(world, &client->by_local, 1) ||
        (replica->key != 0 && !qn_id_map_reserve(world, &client->by_key, 1))) {
        return false;
    }
    qn_entity offered = qn_id_map_get(&client->by_key, replica->key);
    if (replica->resource != NULL) {
        if (!claim_resource(client, replica)) {
            return false;
        }
    } else if (qn_alive(world, offered) && qn_id_map_get(&client->by_local, offered) == 0) {
        replica->local = offered;
        replica->is_unknown = true;
    } else if ((replica->local = qn_spawn(world)) != 0) {
        replica->is_new = true;
    } else {
        return false;
    }
    if (replica->local != 0) {
        qn_id_map_set(&client->by_local, replica->local,
                      net_index_of(client, replica) + UINT64_C(1));
        qn_id_map_set(&client->by_key, replica->key, replica->key != 0 ? replica->local : 0);
        patch_referrers(client, replica);
    }
    return true;
}

static bool is_showable(const qn_client *client, const net_replica *replica) {
    return replica->history.count > 0 && holds_local(client, replica) &&
           qn_alive(client->world, replica->local);
}

bool qn_net_show_version(qn_client *client, net_replica *replica, net_version *version) {
    const net_schema *schema = &client->schema;
    if (((replica->is_unknown || qn_net_references_differ(schema, replica->shown, version)) &&
         !qn_net_note_references(schema, version, false, client->referrers,
                                 net_index_of(client, replica))) ||
        !qn_net_show_values(client, replica, version) ||
        !qn_net_show_links(client, replica, version)) {
        replica->is_unknown = true;
        return false;
    }
    net_replace(&client->pool, &replica->shown, net_hold(version));
    replica->is_unknown = replica->is_new = replica->needs_patches = false;
    return true;
}

static bool is_predicted(const qn_client *client, const net_replica *replica) {
    return client->predicted != NULL && !replica->is_new &&
           qn_query_match(client->predicted, replica->local, NULL) == QN_MATCH_YES;
}

static bool show_due(qn_client *client, net_replica *replica) {
    if (!is_showable(client, replica)) {
        return true;
    }
    if (is_predicted(client, replica)) {
        replica->is_unknown = true;
        net_enlist(client, NET_HELD, replica);
        return true;
    }
    return qn_net_show_version(client, replica, net_newest(replica)->version);
}

static bool retry_links(qn_client *client, net_replica *replica) {
    if (!is_showable(client, replica) || is_predicted(client, replica)) {
        return true;
    }
    replica->needs_patches = true;
    bool done = qn_net_show_links(client, replica, replica->shown);
    replica->needs_patches = false;
    return done;
}

static bool show_orders(qn_client *client, net_replica *replica) {
    return !is_showable(client, replica) || qn_net_show_orders(client, replica);
}

// What is no longer predicted catches up.
static bool release_held(qn_client *client, net_replica *replica) {
    if (is_showable(client, replica) && replica->is_unknown) {
        net_enlist(client, is_predicted(client, replica) ? NET_HELD : NET_DUE, replica);
    }
    return true;
}

// Takes each replica off the list and visits it. One that the visit puts back waits for next time.
static bool drain(qn_client *client, unsigned list, bool (*visit)(qn_client *, net_replica *)) {
    net_numbers *indices = &client->lists[list];
    uint32_t count = indices->count;
    bool done = true;
    indices->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        net_replica *replica = &client->replicas.items[indices->items[i]];
        replica->is_listed[list] = false;
        if (!(done = done && visit(client, replica))) {
            net_enlist(client, list, replica);
        }
    }
    return done;
}

bool qn_net_show(qn_client *client) {
    const net_numbers *due = &client->lists[NET_DUE];
    bool done = drain(client, NET_HELD, release_held);
    for (uint32_t i = 0; done && i < due->count; i++) {
        net_replica *replica = &client->replicas.items[due->items[i]];
        done = !replica->is_doomed || take_away(client, replica);
    }
    for (uint32_t i = 0; done && i < due->count; i++) {
        net_replica *replica = &client->replicas.items[due->items[i]];
        done = replica->local != 0 || replica->history.count == 0 || bring(client, replica);
    }
    return done && drain(client, NET_DUE, show_due) && drain(client, NET_BLOCKED, retry_links) &&
           drain(client, NET_UNSORTED, show_orders);
}
