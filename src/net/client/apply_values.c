// A version's components, as changes in the edit.
#include "net/client/apply.h"

static bool add_removal(qn_client *client, const net_item *item) {
    return net_push(client->world, &client->removed, item->info->component);
}

static bool has_now(const qn_client *client, const net_replica *replica, qn_component component) {
    return !replica->is_spawning && qn_has_id(client->world, replica->local, component);
}

static void copy_value(void *value, size_t size, const void *from) {
    memcpy(value, from, size);
}

// A real default value, with whatever its hooks make. It lasts until qn_net_free_fresh.
static const void *make_fresh(qn_client *client, const qn_type *type) {
    void *value = net_arena_take(client->world, &client->arena, type->size, type->align);
    if (value == NULL || !net_reserve_more(client->world, &client->fresh, 1) ||
        qn_value_init(client->world, type, value) != QN_OK) {
        return NULL;
    }
    net_append(&client->fresh, (net_fresh){type, value});
    return value;
}

void qn_net_free_fresh(qn_client *client, bool were_set) {
    for (uint32_t i = 0; i < client->fresh.count; i++) {
        net_fresh fresh = client->fresh.items[i];
        if (were_set) {
            qn_value_free_after_set(client->world, fresh.type, fresh.value);
        } else {
            qn_value_free(client->world, fresh.type, fresh.value);
        }
    }
    client->fresh.count = 0;
}

// What a value has beyond its replicated fields is carried over, unless it cannot be copied. A new
// one of a type with hooks starts from a fresh default.
static bool add_value(qn_client *client, const net_replica *replica, net_section section,
                      const void *current, bool if_different) {
    const net_item *item = &client->schema.items.items[section.item];
    const qn_type *type = item->info->type;
    net_inflater with = {client->world, &client->arena, qn_net_to_edited, client};
    void *value = qn_net_inflate(&with, item->plan, section.cells, current);
    if (value == NULL) {
        return false;
    }
    if (current != NULL &&
        (type->size == 0 || (if_different && qn_value_equal(type, value, current)))) {
        return true;
    }
    if (current != NULL && (type->traits & (QN_TRAIT_OWNS | QN_TRAIT_HOOKS)) == 0) {
        return qn_edit_overwrite(client->edit, replica->local, item->info->component, copy_value,
                                 value) == QN_OK;
    }
    if ((type->traits & (current != NULL ? QN_TRAIT_UNIQUE : QN_TRAIT_HOOKS)) != 0) {
        const void *fresh = make_fresh(client, type);
        value = fresh == NULL ? NULL : qn_net_inflate(&with, item->plan, section.cells, fresh);
    }
    return value != NULL && net_push(client->world, &client->values,
                                     (qn_value){item->info->component, type->size, value});
}

typedef struct patched_value {
    qn_client *client;
    const net_replica *replica;
    uint32_t item;
} patched_value;

static void patch_value(void *value, size_t size, const void *context) {
    (void)size;
    const patched_value *patched = context;
    const net_mentions *mentions = patched->replica->mentions;
    NET_FOR_PATCHES(patch, patched->client, patched->replica) {
        for (const net_mention *mention =
                 qn_net_first_mention(mentions, patched->item, patch->remote);
             mention != NULL; mention = qn_net_next_mention(mentions, mention)) {
            qn_entity target = qn_net_to_edited(mention->remote, patched->client);
            void *reference = qn_net_find_site(mentions, mention->at, value);
            if (reference != NULL) {
                memcpy(reference, &target, sizeof target);
            }
        }
    }
}

// In a long value, only the references to what has come or gone are written.
static bool add_patches(qn_client *client, net_replica *replica, uint32_t item) {
    const net_mentions *mentions = qn_net_mentions_of(client, replica);
    if (mentions == NULL) {
        return false;
    }
    bool is_concerned = false;
    NET_FOR_PATCHES(patch, client, replica) {
        is_concerned |= qn_net_first_mention(mentions, item, patch->remote) != NULL;
    }
    if (!is_concerned) {
        return true;
    }
    patched_value *patched =
        net_arena_take(client->world, &client->arena, sizeof *patched, _Alignof(patched_value));
    if (patched == NULL) {
        return false;
    }
    *patched = (patched_value){client, replica, item};
    return qn_edit_overwrite(client->edit, replica->local,
                             client->schema.items.items[item].info->component, patch_value,
                             patched) == QN_OK;
}

// The world would add what a component requires, although the server's entity lacks it.
static bool forbid_required(qn_client *client, const net_replica *replica, const net_item *item) {
    for (size_t i = 0; i < item->info->required_count; i++) {
        qn_component required = item->info->required[i];
        uint32_t other = net_item_of(&client->schema, required);
        if (other != NET_NO_ITEM && net_find_section(replica->showing, other).cells == NULL &&
            !has_now(client, replica, required) &&
            !add_removal(client, &client->schema.items.items[other])) {
            return false;
        }
    }
    return true;
}

static bool add_change(qn_client *client, net_replica *replica, const net_pairing *pair) {
    const net_item *item = &client->schema.items.items[pair->new.item];
    bool is_new = net_section_is_new(replica, pair);
    if (!is_new && !(replica->needs_patches && item->refers)) {
        return true;
    }
    if (pair->new.cells == NULL) {
        return add_removal(client, item);
    }
    const void *current = NULL;
    if (!replica->is_spawning) {
        current = qn_get_id(client->world, replica->local, item->info->component, item->plan->size);
    }
    if (current == NULL && pair->old.cells != NULL && !replica->is_unknown) {
        return true; // the game has removed it
    }
    if (!is_new && !net_goes_whole(replica, pair->new)) {
        return add_patches(client, replica, pair->new.item);
    }
    return add_value(client, replica, pair->new, current, !is_new || replica->is_unknown) &&
           (current != NULL || item->kind == NET_RESOURCE ||
            forbid_required(client, replica, item));
}

// Removes the replicated components that the entity has, and the version has not.
static bool add_strays(qn_client *client, const net_replica *replica) {
    for (uint32_t i = 0; i < client->schema.items.count; i++) {
        const net_item *item = &client->schema.items.items[i];
        if (item->kind == NET_VALUE && has_now(client, replica, item->info->component) &&
            net_find_section(replica->showing, i).cells == NULL && !add_removal(client, item)) {
            return false;
        }
    }
    return true;
}

static bool hand_over(const qn_client *client, const net_replica *replica) {
    if (client->values.count + client->removed.count == 0) {
        return true;
    }
    if (replica->resource != NULL) {
        return qn_edit_resource_on(client->edit, replica->local, *client->values.items) == QN_OK;
    }
    return qn_edit_entity(client->edit, replica->local, client->values.items, client->values.count,
                          client->removed.items, client->removed.count) == QN_OK;
}

bool qn_net_show_values(qn_client *client, net_replica *replica) {
    client->values.count = 0;
    client->removed.count = 0;
    if (replica->is_unknown && replica->resource == NULL) {
        net_enlist(client, NET_RELINKED, replica);
        if (!add_strays(client, replica)) {
            return false;
        }
    }
    for (net_pairing pair = {.from = replica->shown, .to = replica->showing};
         net_next_pair(&pair);) {
        net_item_kind kind = client->schema.items.items[pair.new.item].kind;
        if (kind == NET_LINKS) {
            if (replica->has_new_references || replica->needs_patches || replica->needs_links) {
                net_enlist(client, NET_RELINKED, replica);
            }
        } else if (kind == NET_ORDER) {
            if (replica->has_new_references && net_section_is_new(replica, &pair)) {
                net_enlist(client, NET_UNSORTED, replica);
            }
        } else if (!add_change(client, replica, &pair)) {
            return false;
        }
    }
    return hand_over(client, replica);
}
