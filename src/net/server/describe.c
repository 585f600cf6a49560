// The server's choice of types.
#include "net/codec/schema.h"
#include "net/server/audience.h"

#define FOR_NAMES(name, list)                                                \
    for (const char *name = (const char *)(list)->items;                     \
         name != NULL && name < (const char *)(list)->items + (list)->count; \
         name += strlen(name) + 1)

static bool add_name(const qn_world *world, net_bytes *list, const char *name) {
    return qn_net_append_bytes(world, list, name, strlen(name) + 1);
}

static bool add_names(const qn_world *world, net_bytes *list, const char *const *names) {
    while (names != NULL && *names != NULL) {
        if (!add_name(world, list, *names++)) {
            return false;
        }
    }
    return true;
}

bool qn_net_choose(const qn_world *world, const qn_server_desc *desc, net_choice *choice) {
    choice->everything = desc->components == NULL;
    return add_names(world, &choice->components, desc->components) &&
           add_names(world, &choice->owner_only, desc->owner_only) &&
           add_names(world, &choice->messages, desc->messages);
}

void qn_net_choice_clear(const qn_world *world, net_choice *choice) {
    qn_net_free(world, choice->components.items);
    qn_net_free(world, choice->owner_only.items);
    qn_net_free(world, choice->messages.items);
}

static bool hides_fields(const qn_type *type) {
    if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        return hides_fields(type->element);
    }
    for (size_t i = 0; type->kind == QN_KIND_STRUCT && i < type->count; i++) {
        if (!type->fields[i].not_replicated && hides_fields(type->fields[i].type)) {
            return true;
        }
    }
    return type->kind == QN_KIND_STRUCT && type->count == 0 && type->size > 0;
}

// The records that scenes keep of their files are left out too, and so is the reason why an entity
// is off: a client has not registered it, and gets the tag Disabled on each entity anyway.
static bool is_chosen_by_default(const qn_component_info *info) {
    bool sends = info->type->count == 0;
    for (size_t i = 0; i < info->type->count; i++) {
        sends |= !info->type->fields[i].not_replicated;
    }
    return sends && !info->is.transient && !hides_fields(info->type) &&
           !qn_net_is_audience(info->component) && info->component.id != QN_ID(IsResource).id &&
           strcmp(info->name, "QuoinScene") != 0 && strcmp(info->name, "QuoinSceneOf") != 0 &&
           strcmp(info->name, "QuoinDisabled") != 0;
}

// Resources come last, as low items are the cheapest to name.
static bool choose_everything(const qn_world *world, net_bytes *list) {
    bool done = true;
    list->count = 0;
    for (int resources = 0; resources < 2; resources++) {
        const qn_component_info *info = NULL;
        for (size_t i = 0; done && (info = qn_component_at(world, i)) != NULL; i++) {
            if (is_chosen_by_default(info) && !(resources && info->is.relation)) {
                done = qn_net_append_bytes(world, list, "res ", resources ? 4 : 0) &&
                       add_name(world, list, info->name);
            }
        }
    }
    return done;
}

static bool add_schema(qn_world *world, const char *const *names, size_t count, net_bytes *bytes) {
    const qn_schema *schema = qn_schema_create(world, names, count);
    bool done = schema != NULL &&
                qn_net_append_bytes(world, bytes, schema->encoded.data, schema->encoded.length);
    qn_schema_destroy(world, schema);
    return done;
}

static bool mark_owner_only(const qn_world *world, const char *name, net_schema *schema) {
    const qn_component_info *info = qn_component_find(world, name, strlen(name));
    bool is_listed = false;
    for (uint32_t i = 0; i < schema->items.count; i++) {
        schema->items.items[i].is_owner_only |= schema->items.items[i].info == info;
        is_listed |= schema->items.items[i].info == info;
    }
    if (info != NULL && !is_listed) {
        qn_fail(world, QN_ERROR_INVALID, "%s is in owner_only, but is not replicated", name);
    }
    return is_listed;
}

static bool keeps_audiences_back(const qn_world *world, const net_items *items) {
    for (uint32_t i = 0; i < items->count; i++) {
        const qn_component_info *info = items->items[i].info;
        if (qn_net_is_audience(info->component)) {
            qn_fail(world, QN_ERROR_INVALID, "%s says who may see an entity, and is never sent",
                    info->name);
            return false;
        }
    }
    return true;
}

qn_status qn_net_describe(qn_world *world, net_choice *choice, net_names *names, net_bytes *bytes,
                          net_schema *schema) {
    bool done = !choice->everything || choose_everything(world, &choice->components);
    names->count = 0;
    FOR_NAMES(name, &choice->components) {
        done = done && net_push(world, names, name);
    }
    done = done && add_schema(world, names->items, names->count, bytes) &&
           net_push(world, names, NULL);
    FOR_NAMES(name, &choice->messages) {
        done = done && add_schema(world, &name, 1, bytes);
    }
    done =
        done && qn_net_bind(world, (qn_bytes){bytes->items, bytes->count}, false, schema) == QN_OK;
    done = done && keeps_audiences_back(world, &schema->items) &&
           keeps_audiences_back(world, &schema->messages);
    FOR_NAMES(name, &choice->owner_only) {
        done = done && mark_owner_only(world, name, schema);
    }
    return qn_net_status(world, done);
}
