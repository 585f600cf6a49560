// Writing a version's links into the world. A link waits while its target is absent, or while it
// would close a cycle; links that the client made itself are left where they are.
#include "client.h"

#define FOR_LINKS(link, item, part)                                                          \
    for (uint64_t *link = (part).cells; link != NULL && link < (part).cells + (part).length; \
         link = qn_net_pass_link(item, link, NULL, NULL))

static void pass_on_all_but_cycles(const qn_error *error, void *context) {
    const qn_error_handler *handler = context;
    if (error->status != QN_ERROR_CYCLE && handler->report != NULL) {
        handler->report(error, handler->context);
    }
}

static qn_status try_link(qn_world *world, qn_entity source, const net_item *item, qn_entity target,
                          const void *data) {
    qn_error_handler handler;
    handler =
        qn_world_set_error_handler(world, (qn_error_handler){pass_on_all_but_cycles, &handler});
    qn_status status =
        qn_link_id(world, source, item->info->component, target, item->plan->size, data);
    qn_world_set_error_handler(world, handler);
    return status;
}

static bool list_linked(qn_client *client, qn_walk walk) {
    client->entities.count = 0;
    while (qn_walk_next(&walk)) {
        if (!net_push(client->world, &client->entities, walk.entity)) {
            return false;
        }
    }
    return true;
}

// Leaves the targets that are to stay in `entities`, in their order.
static bool cut_links(qn_client *client, const net_replica *replica, const net_item *item,
                      net_part old, net_part new) {
    qn_world *world = client->world;
    uint64_t mark = ++client->marks;
    FOR_LINKS(link, item, old) {
        net_replica *target = net_replica_of(client, *link);
        if (target != NULL) {
            target->was_marked = mark;
        }
    }
    FOR_LINKS(link, item, new) {
        net_replica *target = net_replica_of(client, *link);
        if (target != NULL) {
            target->is_marked = mark;
        }
    }
    bool done = list_linked(client, qn_targets_id(world, replica->local, item->info->component));
    uint32_t kept = 0;
    for (uint32_t i = 0; done && i < client->entities.count; i++) {
        qn_entity entity = client->entities.items[i];
        const net_replica *target = net_replica_in(client, &client->by_local, entity);
        if (target != NULL && target->is_marked == mark) {
            client->entities.items[kept++] = entity;
        } else if (target != NULL && (target->was_marked == mark || replica->is_unknown) &&
                   qn_alive(world, replica->local) && qn_alive(world, entity)) {
            done = net_is_over(qn_unlink_id(world, replica->local, item->info->component, entity));
        }
    }
    client->entities.count = kept;
    return done;
}

// A link can only be made last among its source's, so once one is, all after it are made anew.
static bool make_links(qn_client *client, net_replica *replica, const net_item *item,
                       net_part part) {
    qn_world *world = client->world;
    qn_component relation = item->info->component;
    const qn_type *type = item->info->type;
    net_inflater with = {world, &client->arena, qn_net_to_local, client};
    uint32_t in_place = 0;
    FOR_LINKS(link, item, part) {
        qn_entity target = qn_net_to_local(*link, client);
        if (target == 0 || !qn_alive(world, replica->local)) {
            continue;
        }
        const void *current = qn_get_link_id(world, replica->local, relation, target, type->size);
        const void *data = qn_net_inflate(&with, item->plan, link + 1,
                                          (type->traits & QN_TRAIT_OWNS) == 0 ? current : NULL);
        bool stays =
            in_place < client->entities.count && client->entities.items[in_place] == target;
        in_place += stays;
        if (data == NULL || (current != NULL && !stays &&
                             !net_is_over(qn_unlink_id(world, replica->local, relation, target)))) {
            return false;
        }
        if ((stays && current != NULL && qn_value_equal(type, data, current)) ||
            !qn_alive(world, replica->local) || !qn_alive(world, target)) {
            continue;
        }
        qn_status status =
            try_link(world, replica->local, item, target, type->size > 0 ? data : NULL);
        if (!net_is_over(status)) {
            return false;
        }
        if (status == QN_ERROR_CYCLE) {
            net_enlist(client, NET_BLOCKED, replica);
        } else if (!stays) {
            in_place = client->entities.count;
            net_enlist(client, NET_UNSORTED, net_replica_of(client, *link));
        }
    }
    return true;
}

static bool show_relation(qn_client *client, net_replica *replica, net_part old, net_part new) {
    const net_item *item = &client->schema.items.items[new.item];
    bool done =
        !qn_alive(client->world, replica->local) ||
        (cut_links(client, replica, item, old, new) && make_links(client, replica, item, new));
    qn_net_arena_clear(client->world, &client->arena, false);
    return done;
}

bool qn_net_show_links(qn_client *client, net_replica *replica, const net_version *version) {
    const net_items *items = &client->schema.items;
    bool done = true;
    for (uint32_t i = 0; done && replica->is_unknown && i < items->count; i++) {
        net_part part = net_find_part(version, i);
        done = items->items[i].kind != NET_LINKS || part.cells != NULL ||
               show_relation(client, replica, part, part);
    }
    for (net_pairing pair = {.from = replica->shown, .to = version};
         done && net_next_pair(&pair);) {
        net_item_kind kind = items->items[pair.new.item].kind;
        bool differs = replica->is_unknown || !net_same_part(pair.old, pair.new);
        if (kind == NET_LINKS && (differs || replica->needs_patches)) {
            done = show_relation(client, replica, pair.old, pair.new);
        } else if (kind == NET_ORDER && differs) {
            net_enlist(client, NET_UNSORTED, replica);
        }
    }
    return done;
}

// The sources that the order names trade places among themselves.
static bool show_order(qn_client *client, const net_replica *replica, net_part order) {
    qn_world *world = client->world;
    qn_component relation = client->schema.items.items[order.item].info->component;
    if (!list_linked(client, qn_sources_id(world, replica->local, relation)) ||
        !net_reserve(world, &client->ranked, client->entities.count)) {
        return false;
    }
    uint64_t mark = ++client->marks;
    qn_entity *sources = client->entities.items;
    for (uint32_t i = 0; i < client->entities.count; i++) {
        net_replica *source = net_replica_in(client, &client->by_local, sources[i]);
        if (source != NULL) {
            source->was_marked = mark;
        }
    }
    client->ranked.count = 0;
    for (uint32_t i = 0; i < order.length; i++) {
        net_replica *source = net_replica_of(client, order.cells[i]);
        if (source != NULL && source->was_marked == mark && source->is_marked != mark) {
            source->is_marked = mark;
            net_append(&client->ranked, source->local);
        }
    }
    bool differs = false;
    for (uint32_t i = 0, next = 0; i < client->entities.count; i++) {
        const net_replica *source = net_replica_in(client, &client->by_local, sources[i]);
        if (source != NULL && source->is_marked == mark) {
            differs |= sources[i] != client->ranked.items[next];
            sources[i] = client->ranked.items[next++];
        }
    }
    qn_source_list list = {.entities = sources, .count = client->entities.count};
    return !differs || net_is_over(qn_replace_id(world, replica->local, relation, &list));
}

bool qn_net_show_orders(qn_client *client, net_replica *replica) {
    NET_FOR_PARTS(part, replica->shown) {
        if (client->schema.items.items[part.item].kind == NET_ORDER &&
            !show_order(client, replica, part)) {
            return false;
        }
    }
    return true;
}
