#include "net/client/apply/values.h"

static bool add_removal(qn_client *client, const net_item *item) {
    return qn_replica_remove(&client->writer.edit, item->info->component);
}

static bool has_now(const qn_client *client, const net_replica *replica, qn_component component) {
    return !replica->is_spawning && qn_has_id(client->world, replica->copy.local, component);
}

static void copy_value(void *value, size_t size, const void *from) {
    memcpy(value, from, size);
}

void *qn_net_make_foreign(qn_client *client, const net_item *item, const uint64_t *cells,
                          const void *current) {
    const qn_type *type = item->info->type;
    qn_replica_edit *edit = &client->writer.edit;
    bool can_copy = (type->traits & QN_TRAIT_UNIQUE) == 0;
    void *value = qn_replica_make_value(edit, type, can_copy ? current : NULL);
    net_inflater with = {client->world, &edit->arena, qn_net_to_edited, client};
    return value != NULL && qn_net_inflate_over(&with, item->plan, cells, value) ? value : NULL;
}

bool qn_net_is_unchanged(const qn_type *type, const void *made, const void *current) {
    bool must_be_set = type->foreign != NULL && (type->traits & QN_TRAIT_UNIQUE) != 0;
    return current != NULL && !must_be_set && qn_value_equal(type, made, current);
}

static bool add_foreign(qn_client *client, net_section section, const void *current,
                        bool if_different) {
    const net_item *item = &client->schema.items.items[section.item];
    const qn_type *type = item->info->type;
    const void *value = qn_net_make_foreign(client, item, section.cells, current);
    if (value == NULL) {
        return false;
    }
    return (if_different && qn_net_is_unchanged(type, value, current)) ||
           qn_replica_set(&client->writer.edit,
                          (qn_value){item->info->component, type->size, value});
}

// What a value has beyond its replicated fields is carried over, unless it cannot be copied. A new
// one of a type with hooks starts from a fresh default.
static bool add_value(qn_client *client, const net_replica *replica, net_section section,
                      const void *current, bool if_different) {
    const net_item *item = &client->schema.items.items[section.item];
    const qn_type *type = item->info->type;
    if (type->foreign != NULL) {
        return add_foreign(client, section, current, if_different);
    }
    net_inflater with = {client->world, &client->writer.edit.arena, qn_net_to_edited, client};
    void *value = qn_net_inflate(&with, item->plan, section.cells, current);
    if (value == NULL) {
        return false;
    }
    if (current != NULL &&
        (type->size == 0 || (if_different && qn_value_equal(type, value, current)))) {
        return true;
    }
    if (current != NULL && (type->traits & (QN_TRAIT_OWNS | QN_TRAIT_HOOKS)) == 0) {
        return qn_edit_overwrite(client->writer.edit.edit, replica->copy.local,
                                 item->info->component, copy_value, value) == QN_OK;
    }
    unsigned needs_fresh = current != NULL ? QN_TRAIT_UNIQUE : QN_TRAIT_HOOKS;
    if ((type->traits & needs_fresh) != 0) {
        const void *fresh = qn_replica_make_value(&client->writer.edit, type, NULL);
        if (fresh == NULL) {
            return false;
        }
        value = qn_net_inflate(&with, item->plan, section.cells, fresh);
    }
    return value != NULL && qn_replica_set(&client->writer.edit,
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
    const qn_sites *sites = patched->replica->sites;
    NET_FOR_WAKEUPS(wakeup, patched->client, patched->replica) {
        QN_FOR_SITE_REFERENCES(reference, sites, patched->item, (uint32_t)wakeup->target) {
            qn_entity target = qn_net_to_edited(reference->remote, patched->client);
            qn_sites_write(sites, reference->at, value, target);
        }
    }
}

// In a long value, only the references to what has come or gone are written.
static bool add_patches(qn_client *client, net_replica *replica, uint32_t item) {
    const qn_sites *sites = qn_net_sites_of(client, replica);
    if (sites == NULL) {
        return false;
    }
    bool is_concerned = false;
    NET_FOR_WAKEUPS(wakeup, client, replica) {
        is_concerned |= qn_sites_first(sites, item, (uint32_t)wakeup->target) != NULL;
    }
    if (!is_concerned) {
        return true;
    }
    patched_value *patched = qn_memory_take(client->world, &client->writer.edit.arena,
                                            sizeof *patched, _Alignof(patched_value));
    if (patched == NULL) {
        return false;
    }
    *patched = (patched_value){client, replica, item};
    return qn_edit_overwrite(client->writer.edit.edit, replica->copy.local,
                             client->schema.items.items[item].info->component, patch_value,
                             patched) == QN_OK;
}

typedef struct sent_version {
    const net_schema *schema;
    const net_version *version;
} sent_version;

// Whether the server replicates the component, and its entity lacks it.
static bool is_sent_without(qn_component component, const void *context) {
    const sent_version *sent = context;
    uint32_t item = net_item_of(sent->schema, component);
    return item != NET_NO_ITEM && net_find_section(sent->version, item).cells == NULL;
}

static bool add_change(qn_client *client, net_replica *replica, const net_pairing *pair) {
    const net_item *item = &client->schema.items.items[pair->new.item];
    bool is_new = net_section_is_new(replica, pair);
    if (!is_new && !(replica->is_woken && item->refers)) {
        return true;
    }
    if (pair->new.cells == NULL) {
        return add_removal(client, item);
    }
    const void *current = NULL;
    if (!replica->is_spawning) {
        current =
            qn_get_id(client->world, replica->copy.local, item->info->component, item->plan->size);
    }
    if (current == NULL && pair->old.cells != NULL && !replica->is_unknown) {
        return true; // the game has removed it
    }
    if (!is_new && !net_goes_whole(replica, pair->new)) {
        return add_patches(client, replica, pair->new.item);
    }
    if (!add_value(client, replica, pair->new, current, !is_new || replica->is_unknown)) {
        return false;
    }
    if (current != NULL || item->kind == NET_RESOURCE) {
        return true;
    }
    sent_version sent = {&client->schema, replica->applying};
    return qn_replica_refuse_required(&client->writer.edit, replica->copy.local, item->info,
                                      is_sent_without, &sent);
}

// Removes the replicated components that the entity has, and the version has not.
static bool add_strays(qn_client *client, const net_replica *replica) {
    for (uint32_t i = 0; i < client->schema.items.count; i++) {
        const net_item *item = &client->schema.items.items[i];
        if (item->kind == NET_VALUE && has_now(client, replica, item->info->component) &&
            net_find_section(replica->applying, i).cells == NULL && !add_removal(client, item)) {
            return false;
        }
    }
    return true;
}

static bool hand_over(qn_client *client, const net_replica *replica) {
    qn_replica_edit *edit = &client->writer.edit;
    if (replica->resource == NULL) {
        return qn_replica_edit_entity(edit, replica->copy.local);
    }
    // A resource's version holds its value and nothing else.
    return edit->values.count == 0 ||
           qn_edit_resource_on(edit->edit, replica->copy.local, edit->values.items[0]) == QN_OK;
}

bool qn_net_apply_values(qn_client *client, net_replica *replica) {
    qn_replica_next_entity(&client->writer.edit);
    if (replica->is_unknown && replica->resource == NULL) {
        net_enlist(client, NET_RELINKED, replica);
        if (!add_strays(client, replica)) {
            return false;
        }
    }
    for (net_pairing pair = {.from = replica->applied, .to = replica->applying};
         net_next_pair(&pair);) {
        net_item_kind kind = client->schema.items.items[pair.new.item].kind;
        if (kind == NET_LINKS) {
            if (replica->has_new_references || replica->is_woken || replica->needs_links) {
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
