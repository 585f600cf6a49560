#include "net/client/realtime/digest.h"

#include "net/client/predict.h"

static uint64_t hash_section(uint64_t name, net_section section) {
    uint64_t hash = qn_net_mix(name, section.item);
    for (uint32_t i = 0; i < section.length; i++) {
        hash = qn_net_mix(hash, section.cells[i]);
    }
    return hash;
}

static bool flatten_value(qn_client *client, const net_item *item, const void *value) {
    net_cells *cells = &client->realtime->cells;
    uint32_t start = cells->count;
    if (!qn_net_flatten(client->world, item->info->name, item->plan, value, cells)) {
        return false;
    }
    if (item->plan->refers) {
        qn_net_translate(item->plan, cells->items + start, client->mailbox.outwards, client);
    }
    return true;
}

static bool flatten_section(qn_client *client, qn_entity entity, const net_item *item) {
    const qn_world *world = client->world;
    qn_component component = item->info->component;
    client->realtime->cells.count = 0;
    if (item->kind != NET_LINKS) {
        return flatten_value(client, item, qn_get_id(world, entity, component, item->plan->size));
    }
    for (qn_walk link = qn_targets_id(world, entity, component); qn_walk_next(&link);) {
        // A link to an entity of the client's own is none of the server's business.
        qn_entity target = qn_client_remote(client, link.entity);
        if (target != 0 && (!qn_vector_push(world, &client->realtime->cells, target) ||
                            !flatten_value(client, item, link.data))) {
            return false;
        }
    }
    return true;
}

static bool list_components(qn_client *client, qn_entity entity) {
    net_client_realtime *realtime = client->realtime;
    size_t count = 0;
    do {
        if (!qn_vector_reserve(client->world, &realtime->components, count)) {
            return false;
        }
        count = qn_components_of(client->world, entity, realtime->components.items,
                                 realtime->components.capacity);
    } while (count > realtime->components.capacity);
    realtime->components.count = (uint32_t)count;
    return true;
}

static bool add_entity(qn_client *client, qn_entity entity, uint64_t *digest) {
    net_client_realtime *realtime = client->realtime;
    const NetPredicted *predicted = qn_get(client->world, entity, NetPredicted);
    uint64_t name = predicted != NULL ? predicted->key : qn_client_remote(client, entity);
    if (predicted == NULL && name == 0) {
        return true; // it is the client's alone
    }
    if (!list_components(client, entity)) {
        return false;
    }
    for (uint32_t i = 0; i < realtime->components.count; i++) {
        uint32_t index = net_item_of(&client->schema, realtime->components.items[i]);
        if (index == NET_NO_ITEM) {
            continue;
        }
        const net_item *item = &client->schema.items.items[index];
        if (!flatten_section(client, entity, item)) {
            return false;
        }
        if (item->kind != NET_LINKS || realtime->cells.count > 0) {
            *digest += hash_section(
                name, (net_section){realtime->cells.items, realtime->cells.count, index});
        }
    }
    return true;
}

bool qn_net_digest_world(qn_client *client, uint64_t *digest) {
    net_cells *entities = &client->realtime->predicted;
    *digest = 0;
    if (!qn_net_list_predicted(client, entities)) {
        return false;
    }
    for (uint32_t i = 0; i < entities->count; i++) {
        if (!add_entity(client, entities->items[i], digest)) {
            return false;
        }
    }
    return true;
}

// The order of an entity's sources is not predicted, so any news of it calls for a rewind.
static bool has_new_order(const qn_client *client, const net_replica *replica,
                          const net_version *version) {
    for (net_pairing pair = {.from = replica->applied, .to = version}; net_next_pair(&pair);) {
        if (client->schema.items.items[pair.new.item].kind == NET_ORDER &&
            !net_same_section(pair.old, pair.new)) {
            return true;
        }
    }
    return false;
}

bool qn_net_was_predicted(const qn_client *client, uint64_t digest) {
    uint32_t tag = net_item_of(&client->schema, QN_ID(NetPredicted));
    NET_FOR_LISTED(replica, client, NET_HELD) {
        if (!replica->is_held || replica->history.count == 0) {
            continue;
        }
        const net_kept *kept = qn_net_settled_version(client, replica);
        if (kept->stamp > client->connection.settled.stamp) {
            continue; // it came later
        }
        if (has_new_order(client, replica, kept->version)) {
            return false;
        }
        net_section key = net_find_section(kept->version, tag);
        uint64_t name = key.length > 0 ? key.cells[0] : replica->copy.remote;
        NET_FOR_SECTIONS(section, kept->version) {
            if (client->schema.items.items[section.item].kind != NET_ORDER) {
                digest -= hash_section(name, section);
            }
        }
    }
    return digest == 0;
}
