// Writing a version's components into the world, as one change.
#include "client.h"

static bool add_removal(qn_client *client, const net_item *item) {
    return net_push(client->world, &client->removed, item->info->component);
}

// What a value has beyond its replicated fields is carried over, unless it cannot be copied. A new
// one of a type with hooks starts from a real default value, which is kept in `fresh`.
static bool add_value(qn_client *client, const net_item *item, net_part part, const void *current,
                      bool if_different) {
    const qn_world *world = client->world;
    const qn_type *type = item->info->type;
    if (!net_room(world, &client->values, 1) ||
        !net_reserve(world, &client->fresh, client->values.capacity)) {
        return false;
    }
    bool is_fresh = (type->traits & (current != NULL ? QN_TRAIT_UNIQUE : QN_TRAIT_HOOKS)) != 0;
    net_inflater with = {world, &client->arena, qn_net_to_local, client};
    void *value = qn_net_inflate(&with, item->plan, part.cells, current);
    if (value == NULL ||
        (if_different && current != NULL && qn_value_equal(type, value, current))) {
        return value != NULL;
    }
    void *fresh =
        is_fresh ? qn_net_arena_take(world, &client->arena, type->size, type->align) : NULL;
    if (is_fresh && (fresh == NULL || qn_value_init(world, type, fresh) != QN_OK)) {
        return false;
    }
    value = is_fresh ? qn_net_inflate(&with, item->plan, part.cells, fresh) : value;
    client->fresh.items[client->values.count] = fresh;
    net_append(&client->values, (qn_value){item->info->component, type->size, value});
    return value != NULL;
}

// The world would add what a component requires, although the server's entity lacks it.
static bool forbid_required(qn_client *client, const net_replica *replica, const net_item *item,
                            const net_version *version) {
    for (size_t i = 0; i < item->info->required_count; i++) {
        qn_component required = item->info->required[i];
        uint32_t other = net_item_of(&client->schema, required);
        if (other != NET_NO_ITEM && net_find_part(version, other).cells == NULL &&
            !qn_has_id(client->world, replica->local, required) &&
            !add_removal(client, &client->schema.items.items[other])) {
            return false;
        }
    }
    return true;
}

static bool add_change(qn_client *client, const net_replica *replica, const net_pairing *pair) {
    const net_item *item = &client->schema.items.items[pair->new.item];
    bool is_same = net_same_part(pair->old, pair->new);
    if (item->kind == NET_LINKS || item->kind == NET_ORDER ||
        (is_same && !replica->is_unknown && !(replica->needs_patches && item->refers))) {
        return true;
    }
    if (pair->new.cells == NULL) {
        return add_removal(client, item);
    }
    qn_component component = item->info->component;
    const void *current =
        item->kind == NET_RESOURCE
            ? qn_get_resource_id(client->world, component, item->plan->size)
            : qn_get_id(client->world, replica->local, component, item->plan->size);
    bool was_removed_here = current == NULL && pair->old.cells != NULL && !replica->is_unknown;
    return was_removed_here ||
           (add_value(client, item, pair->new, current, is_same || replica->is_unknown) &&
            (current != NULL || item->kind == NET_RESOURCE ||
             forbid_required(client, replica, item, pair->to)));
}

static bool add_strays(qn_client *client, const net_replica *replica, const net_version *version) {
    for (uint32_t i = 0; i < client->schema.items.count; i++) {
        const net_item *item = &client->schema.items.items[i];
        if (item->kind == NET_VALUE &&
            qn_has_id(client->world, replica->local, item->info->component) &&
            net_find_part(version, i).cells == NULL && !add_removal(client, item)) {
            return false;
        }
    }
    return true;
}

static qn_status write_changes(qn_client *client, const net_replica *replica) {
    const qn_value *values = client->values.items;
    if (client->values.count + client->removed.count == 0) {
        return QN_OK;
    }
    if (replica->resource != NULL) {
        return qn_set_resource_id(client->world, values->component, values->size, values->data);
    }
    if (client->values.count == 1 && client->removed.count == 0) {
        return qn_set_id(client->world, replica->local, values->component, values->size,
                         values->data);
    }
    return qn_modify(client->world, replica->local, values, client->values.count,
                     client->removed.items, client->removed.count);
}

// A failure may be that of what an observer queued, and then the change itself stands.
static bool was_stored(const qn_client *client, const net_replica *replica, qn_value value) {
    const void *stored = replica->resource != NULL
                             ? qn_get_resource_id(client->world, value.component, value.size)
                         : qn_alive(client->world, replica->local)
                             ? qn_get_id(client->world, replica->local, value.component, value.size)
                             : NULL;
    const qn_type *type = qn_component_get_info(client->world, value.component)->type;
    return stored != NULL && qn_value_equal(type, stored, value.data);
}

bool qn_net_show_values(qn_client *client, net_replica *replica, const net_version *version) {
    const qn_world *world = client->world;
    client->values.count = 0;
    client->removed.count = 0;
    bool done =
        !replica->is_unknown || replica->resource != NULL || add_strays(client, replica, version);
    for (net_pairing pair = {.from = replica->shown, .to = version};
         done && net_next_pair(&pair);) {
        done = add_change(client, replica, &pair);
    }
    qn_status status = done ? write_changes(client, replica) : QN_ERROR_MEMORY;
    for (uint32_t i = 0; i < client->values.count; i++) {
        qn_value value = client->values.items[i];
        if (client->fresh.items[i] != NULL) {
            bool is_set = status != QN_ERROR_MEMORY || (done && was_stored(client, replica, value));
            (is_set ? qn_value_free_after_set : qn_value_free)(
                world, qn_component_get_info(world, value.component)->type, client->fresh.items[i]);
        }
    }
    qn_net_arena_clear(world, &client->arena, false);
    return net_is_over(status);
}
