#include "net/server/core/types.h"

#include "net/server/core/aspects.h"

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

bool qn_net_type_names_copy(const qn_world *world, const qn_server_desc *desc,
                            net_type_names *wanted) {
    wanted->everything = desc->components == NULL;
    return add_names(world, &wanted->components, desc->components) &&
           add_names(world, &wanted->include, desc->include) &&
           add_names(world, &wanted->exclude, desc->exclude) &&
           add_names(world, &wanted->owner_only, desc->owner_only) &&
           add_names(world, &wanted->messages, desc->messages);
}

void qn_net_types_clear(const qn_world *world, net_types *types) {
    qn_net_schema_clear(world, &types->schema);
    qn_memory_free(world, types->names.components.items);
    qn_memory_free(world, types->names.include.items);
    qn_memory_free(world, types->names.exclude.items);
    qn_memory_free(world, types->names.chosen.items);
    qn_memory_free(world, types->names.owner_only.items);
    qn_memory_free(world, types->names.messages.items);
    qn_memory_free(world, types->description.items);
}

static bool hides_fields(const qn_type *type) {
    if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        return hides_fields(type->element);
    }
    if (type->kind != QN_KIND_STRUCT) {
        return false;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (!type->fields[i].not_replicated && hides_fields(type->fields[i].type)) {
            return true;
        }
    }
    return type->count == 0 && type->size > 0;
}

// The records that scenes and live prefabs keep are left out too, and so is the reason why an
// entity is off: a client has not registered it, and gets the tag Disabled on each entity anyway. A
// client keeps a clock of its own, and the seed would let it foresee every draw.
static bool is_sent_by_default(const qn_component_info *info) {
    bool sends = info->type->count == 0 && strcmp(info->name, "QuoinAdoptedBy") != 0;
    for (size_t i = 0; i < info->type->count; i++) {
        sends |= !info->type->fields[i].not_replicated;
    }
    return sends && !info->is.transient && !hides_fields(info->type) &&
           !qn_net_is_audience(info->component) && info->component.id != QN_ID(IsResource).id &&
           strcmp(info->name, "QuoinScene") != 0 && strcmp(info->name, "QuoinSceneOf") != 0 &&
           strcmp(info->name, "QuoinPrefab") != 0 && strcmp(info->name, "QuoinInstance") != 0 &&
           strcmp(info->name, "QuoinDisabled") != 0 && strcmp(info->name, "QuoinClock") != 0 &&
           strcmp(info->name, "QuoinRandom") != 0;
}

static bool list_defaults(const qn_world *world, bool as_resources, net_bytes *list) {
    const char *prefix = as_resources ? "res " : "";
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        bool is_off_tag = qn_toggle_subject(world, info->component) != NULL;
        if (is_off_tag || !is_sent_by_default(info) || (as_resources && info->is.relation)) {
            continue;
        }
        if (!qn_net_append_bytes(world, list, prefix, strlen(prefix)) ||
            !add_name(world, list, info->name)) {
            return false;
        }
    }
    return true;
}

// Resources come last, as low items are the cheapest to name.
static bool list_everything(const qn_world *world, net_bytes *list) {
    list->count = 0;
    return list_defaults(world, false, list) && list_defaults(world, true, list);
}

// The name of an item's component.
static const char *without_prefix(const char *item) {
    if (strncmp(item, "res ", 4) != 0) {
        return item;
    }
    return item + 4 + strspn(item + 4, " ");
}

static bool is_same_item(const char *a, const char *b) {
    bool is_same_kind = (without_prefix(a) == a) == (without_prefix(b) == b);
    return is_same_kind && strcmp(without_prefix(a), without_prefix(b)) == 0;
}

static bool has_item(const net_bytes *list, const char *item) {
    FOR_NAMES(name, list) {
        if (is_same_item(name, item)) {
            return true;
        }
    }
    return false;
}

static bool choose_item(const qn_world *world, net_type_names *wanted, const char *item) {
    bool is_excluded =
        has_item(&wanted->exclude, item) || has_item(&wanted->exclude, without_prefix(item));
    return is_excluded || add_name(world, &wanted->chosen, item);
}

static bool choose_items(const qn_world *world, net_type_names *wanted) {
    // A misspelt name would give away what it was to keep back.
    FOR_NAMES(item, &wanted->exclude) {
        if (qn_component_find(world, without_prefix(item), strlen(without_prefix(item))) == NULL) {
            return false;
        }
    }
    if (wanted->everything && !list_everything(world, &wanted->components)) {
        return false;
    }
    wanted->chosen.count = 0;
    FOR_NAMES(item, &wanted->components) {
        if (!choose_item(world, wanted, item)) {
            return false;
        }
    }
    FOR_NAMES(item, &wanted->include) {
        if (!has_item(&wanted->chosen, item) && !choose_item(world, wanted, item)) {
            return false;
        }
    }
    return true;
}

static bool lists(const net_names *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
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
    const qn_component_info *tag = info != NULL ? qn_toggle_tag(world, info->component) : NULL;
    bool is_listed = false;
    for (uint32_t i = 0; i < schema->items.count; i++) {
        net_item *item = &schema->items.items[i];
        item->is_owner_only |= item->info == info || item->info == tag;
        is_listed |= item->info == info;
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

// A declaration's two components are sent whatever the description says.
static bool add_declared(const qn_world *world, const char *input, net_names *names) {
    const char *declared[] = {input, "NetPredicted"};
    for (size_t i = 0; input != NULL && i < QN_COUNT_OF(declared); i++) {
        if (!lists(names, declared[i]) && !qn_vector_push(world, names, declared[i])) {
            return false;
        }
    }
    return true;
}

// An input is described as a message is.
static bool write_messages(qn_world *world, const net_type_names *wanted, net_bytes *bytes) {
    bool lacks_input = wanted->input != NULL;
    FOR_NAMES(name, &wanted->messages) {
        if (!add_schema(world, &name, 1, bytes)) {
            return false;
        }
        lacks_input = lacks_input && strcmp(name, wanted->input) != 0;
    }
    return !lacks_input || add_schema(world, &wanted->input, 1, bytes);
}

static bool write_schemas(qn_world *world, const net_type_names *wanted, net_names *names,
                          net_bytes *bytes) {
    names->count = 0;
    FOR_NAMES(name, &wanted->chosen) {
        if (!qn_vector_push(world, names, name)) {
            return false;
        }
    }
    if (!add_declared(world, wanted->input, names) ||
        !add_schema(world, names->items, names->count, bytes) ||
        !qn_vector_push(world, names, NULL)) {
        return false;
    }
    return write_messages(world, wanted, bytes);
}

bool qn_net_describe(qn_world *world, net_type_names *wanted, net_names *names, net_bytes *bytes,
                     net_schema *schema) {
    if (!choose_items(world, wanted)) {
        return false;
    }
    // The server binds the same bytes as its clients will, so the two ends cannot disagree.
    if (!write_schemas(world, wanted, names, bytes) ||
        qn_net_bind(world, (qn_bytes){bytes->items, bytes->count}, false, schema) != QN_OK) {
        return false;
    }
    if (!keeps_audiences_back(world, &schema->items) ||
        !keeps_audiences_back(world, &schema->messages)) {
        return false;
    }
    FOR_NAMES(name, &wanted->owner_only) {
        if (!mark_owner_only(world, name, schema)) {
            return false;
        }
    }
    return wanted->input == NULL || (mark_owner_only(world, wanted->input, schema) &&
                                     mark_owner_only(world, "NetPredicted", schema));
}
