// Reading what the files say about each entity, and about the resources.
#include "scene/resolve/resolver.h"
#include "scene/resolve/type/values.h"

// The keys of an entity that are not components.
static const char *const entity_words[] = {"children", "id", "was", "from", NULL};
static const char *const no_words[] = {NULL};

static bool is_entity_word(const char *key) {
    for (size_t i = 0; entity_words[i] != NULL; i++) {
        if (key[0] == entity_words[i][0] && strcmp(key, entity_words[i]) == 0) {
            return true;
        }
    }
    return false;
}

static qn_catalog *enter(qn_resolver *resolver, qn_scope *scope) {
    resolver->scope = scope;
    resolver->load->name = scope->file->name;
    return &scope->file->catalog;
}

static void add_link(qn_resolver *resolver, qn_list *links, qn_described_link link) {
    qn_described_link *added = QN_APPEND(resolver->load, links, qn_described_link);
    if (added != NULL) {
        *added = link;
    }
}

static void read_link(qn_resolver *resolver, uint32_t source, const qn_catalog_entry *relation,
                      const qn_node *node) {
    qn_load *load = resolver->load;
    const qn_node *to = node->kind == QN_NODE_MAP ? qn_node_find(node, "to") : node;
    if (to == NULL) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID,
                     "%s: a link needs a target, as in {to: bob}", relation->name);
        return;
    }
    if (!qn_node_has_text(to)) {
        qn_node_fail(load, to, relation->name, "an entity's key or path");
        return;
    }
    qn_described_link link = {.source = source, .spot = {load->name, to->place}};
    link.target = to->kind == QN_NODE_NULL ? QN_NO_INDEX : qn_resolve_target(resolver, to);
    if (!qn_resolve_value(resolver, relation, node, true, &link.value) ||
        link.target == QN_NO_INDEX) {
        return;
    }
    if (relation->component.id == QN_ID(ChildOf).id) {
        qn_family_at(resolver, source)->has_own_parent = true;
        if (qn_keys_at(&resolver->description->keys, source)->parent != resolver->scope->mount) {
            qn_load_fail(load, to->place, QN_ERROR_CONFLICT,
                         "an entity under 'children' has its parent, and cannot have ChildOf too");
        }
    }
    add_link(resolver, &resolver->description->links, link);
}

static void read_links(qn_resolver *resolver, uint32_t source, const qn_catalog_entry *relation,
                       const qn_node *node) {
    if (node->kind != QN_NODE_SEQUENCE) {
        read_link(resolver, source, relation, node);
        return;
    }
    if (node->count > 1 && !relation->is.many) {
        qn_load_fail(resolver->load, node->as.items[1].place, QN_ERROR_CONFLICT,
                     "%s allows one target, as it lacks 'many: true'", relation->name);
    }
    for (size_t i = 0; i < node->count && !resolver->load->stopped; i++) {
        read_link(resolver, source, relation, &node->as.items[i]);
    }
}

// Among the values from `first` on, the one of this type, or null.
static qn_described_value *find_value(const qn_resolver *resolver, uint32_t first, uint32_t type) {
    qn_described_value *values = resolver->description->values.items;
    for (uint32_t i = first; i < resolver->description->values.count; i++) {
        if (values[i].type == type) {
            return &values[i];
        }
    }
    return NULL;
}

static void add_value(qn_resolver *resolver, qn_described_value value) {
    qn_described_value *added =
        QN_APPEND(resolver->load, &resolver->description->values, qn_described_value);
    if (added != NULL) {
        *added = value;
    }
}

static void remove_value(qn_resolver *resolver, qn_described_value *value) {
    qn_list *values = &resolver->description->values;
    values->count--;
    size_t following = (size_t)((qn_described_value *)values->items + values->count - value);
    memmove(value, value + 1, following * sizeof *value);
}

static void read_component(qn_resolver *resolver, uint32_t first, const qn_catalog_entry *entry,
                           const qn_node *node) {
    qn_described_value *earlier = find_value(resolver, first, entry->index);
    // A tag is a tick box. Left unticked in an outer file, it takes back a nested file's tick.
    if (entry->written->size == 0 && qn_node_says(resolver->load->world, node, false)) {
        if (earlier != NULL) {
            remove_value(resolver, earlier);
        }
        return;
    }
    qn_described_value value;
    if (qn_resolve_value(resolver, entry, node, earlier == NULL,
                         earlier != NULL ? earlier : &value) &&
        earlier == NULL) {
        add_value(resolver, value);
    }
}

// Whether the layer of that index, or one after it, has the key.
static bool is_given_from(const qn_resolver *resolver, uint32_t layer, const char *key) {
    while (layer != QN_NO_INDEX && qn_node_find(qn_layer_at(resolver, layer)->body, key) == NULL) {
        layer = qn_layer_at(resolver, layer)->next;
    }
    return layer != QN_NO_INDEX;
}

// A later layer's fields override one by one, but its name and its lists of links as a whole.
static void read_layer(qn_resolver *resolver, const qn_layer *layer, uint32_t first) {
    qn_catalog *catalog = enter(resolver, layer->scope);
    for (size_t i = 0; i < qn_node_pairs(layer->body) && !resolver->load->stopped; i++) {
        const qn_node *key = qn_node_key(layer->body, i);
        const qn_node *node = qn_node_value(layer->body, i);
        const qn_catalog_entry *entry =
            is_entity_word(key->as.text) ? NULL
                                         : qn_catalog_find(catalog, key, "component", entity_words);
        bool is_name = entry != NULL && entry->component.id == QN_ID(Name).id;
        if (entry == NULL || ((is_name || entry->is.relation) &&
                              is_given_from(resolver, layer->next, key->as.text))) {
            continue;
        }
        if (entry->is.relation) {
            read_links(resolver, layer->entity, entry, node);
        } else if (!is_name || node->kind != QN_NODE_NULL || node->hides_colour) {
            read_component(resolver, first, entry, node);
        }
    }
}

// So that what a dropped component required is dropped with it, as if it had never been loaded.
static void add_required(qn_resolver *resolver, qn_catalog *catalog, uint32_t first) {
    const qn_list *values = &resolver->description->values;
    for (uint32_t i = first, end = values->count; i < end; i++) {
        uint32_t type = ((const qn_described_value *)values->items)[i].type;
        const qn_component_info *info =
            ((qn_catalog_entry **)resolver->types.entries.items)[type]->registered;
        for (size_t j = 0; info != NULL && j < info->required_count; j++) {
            const char *name =
                qn_component_get_info(resolver->load->world, info->required[j])->name;
            const qn_catalog_entry *entry = qn_catalog_find_registered(catalog, name);
            if (entry != NULL && find_value(resolver, first, entry->index) == NULL) {
                add_value(resolver, (qn_described_value){NULL, entry->index, QN_NO_INDEX, true});
            }
        }
    }
}

static void read_entity(qn_resolver *resolver, qn_catalog *top, uint32_t index,
                        uint32_t name_type) {
    qn_description *description = resolver->description;
    qn_key *key = qn_keys_at(&description->keys, index);
    key->first_value = description->values.count;
    uint32_t layer = qn_family_at(resolver, index)->first_layer;
    qn_name *name = is_given_from(resolver, layer, "Name")
                        ? NULL
                        : qn_region_take(resolver->load, &description->keeper.memory, sizeof *name,
                                         _Alignof(qn_name));
    if (name != NULL) {
        name->value = qn_keys_text(&description->keys, key->key);
        add_value(resolver, (qn_described_value){name, name_type, QN_NO_INDEX, false});
    }
    for (; layer != QN_NO_INDEX; layer = qn_layer_at(resolver, layer)->next) {
        read_layer(resolver, qn_layer_at(resolver, layer), key->first_value);
    }
    add_required(resolver, top, key->first_value);
}

static void read_resources(qn_resolver *resolver, qn_scope *scope) {
    qn_catalog *catalog = enter(resolver, scope);
    const qn_node *map = scope->file->resources;
    for (size_t i = 0; i < qn_node_pairs(map) && !resolver->load->stopped; i++) {
        const qn_node *key = qn_node_key(map, i);
        const qn_catalog_entry *entry = qn_catalog_find(catalog, key, "component", no_words);
        if (entry != NULL && entry->is.relation) {
            qn_load_fail(resolver->load, key->place, QN_ERROR_INVALID,
                         "%s is a relation, and cannot be a resource", entry->name);
        } else if (entry != NULL) {
            read_component(resolver, resolver->description->first_resource, entry,
                           qn_node_value(map, i));
        }
    }
}

static void add_parents(qn_resolver *resolver, uint32_t child_of) {
    qn_description *description = resolver->description;
    qn_list written = description->links;
    description->links = (qn_list){0};
    qn_load_grow(resolver->load, &description->links,
                 (written.count + description->spots.count) / 2 + 1, sizeof(qn_described_link));
    for (uint32_t i = 0; i < description->spots.count; i++) {
        uint32_t parent = qn_keys_at(&description->keys, i)->parent;
        if (!qn_family_at(resolver, i)->has_own_parent) {
            add_link(resolver, &description->links,
                     (qn_described_link){i,
                                         parent != QN_NO_INDEX ? parent : QN_TARGET_HOST,
                                         {NULL, child_of, QN_NO_INDEX, false},
                                         ((const qn_spot *)description->spots.items)[i]});
        }
    }
    for (size_t i = 0; i < written.count; i++) {
        add_link(resolver, &description->links, ((const qn_described_link *)written.items)[i]);
    }
    qn_load_free(resolver->load->world, written.items);
}

// A type stays the scene's while the files leave it out, as it may come back with other fields.
static void keep_former_types(qn_resolver *resolver, qn_catalog *top) {
    const qn_record *previous = resolver->types.previous;
    for (uint32_t i = 0; previous != NULL && i < previous->types.count; i++) {
        const qn_kept_type *kept = (const qn_kept_type *)previous->types.items + i;
        if (kept->defined) {
            qn_catalog_find_registered(top, kept->name);
        }
    }
}

static bool is_defined(const qn_catalog *top, const qn_catalog_entry *entry) {
    return entry->fields != NULL
               ? entry->defines || qn_type_same_layout(entry->written, entry->actual)
               : qn_catalog_may_define(top, entry->registered);
}

// A broken type is listed too, without its type, since indexes have been handed out.
static void list_types(qn_resolver *resolver, const qn_catalog *top) {
    qn_description *description = resolver->description;
    qn_catalog_entry *const *entries = resolver->types.entries.items;
    for (size_t i = 0; i < resolver->types.entries.count; i++) {
        const qn_catalog_entry *entry = entries[i];
        qn_described_type *added =
            QN_APPEND(resolver->load, &description->types, qn_described_type);
        bool ready = entry->state == QN_CATALOG_READY;
        bool defined = ready && is_defined(top, entry);
        if (added != NULL) {
            *added = (qn_described_type){entry->actual,
                                         entry->component,
                                         entry->is,
                                         entry->spot,
                                         ready && entry->registered == NULL,
                                         defined};
            added->component.name = NULL;
        }
    }
    qn_catalog_entry *const *built = resolver->types.built.items;
    for (size_t i = 0; i < resolver->types.built.count; i++) {
        uint32_t *added = built[i]->registered != NULL && built[i]->state == QN_CATALOG_READY
                              ? QN_APPEND(resolver->load, &description->redefined, uint32_t)
                              : NULL;
        if (added != NULL) {
            *added = built[i]->index;
        }
    }
}

static void read_all(qn_resolver *resolver, qn_scene_file *top) {
    qn_load *load = resolver->load;
    qn_description *description = resolver->description;
    qn_layers_gather(resolver, top);
    const qn_catalog_entry *name = qn_catalog_find_registered(&top->catalog, "Name");
    const qn_catalog_entry *child_of = qn_catalog_find_registered(&top->catalog, "ChildOf");
    if (name == NULL || child_of == NULL || load->stopped ||
        !qn_keys_index(load, &description->keys)) {
        return;
    }
    for (uint32_t i = 0; i < description->spots.count && !load->stopped; i++) {
        read_entity(resolver, &top->catalog, i, name->index);
    }
    description->first_resource = description->values.count;
    for (size_t i = 0; i < resolver->scopes.count && !load->stopped; i++) {
        read_resources(resolver, ((qn_scope **)resolver->scopes.items)[i]);
    }
    add_parents(resolver, child_of->index);
    keep_former_types(resolver, &top->catalog);
    list_types(resolver, &top->catalog);
}

static void free_resolver(const qn_world *world, qn_resolver *resolver) {
    for (size_t i = 0; i < resolver->files.count; i++) {
        qn_scene_file *file = ((qn_scene_file **)resolver->files.items)[i];
        qn_catalog_free(&file->catalog);
        qn_dictionary_free(world, &file->nested);
    }
    for (size_t i = 0; i < resolver->scopes.count; i++) {
        qn_dictionary_free(world, &((qn_scope **)resolver->scopes.items)[i]->bare);
    }
    qn_type_register_free(world, &resolver->types);
    qn_load_free(world, resolver->files.items);
    qn_load_free(world, resolver->scopes.items);
    qn_load_free(world, resolver->layers.items);
    qn_load_free(world, resolver->families.items);
    qn_dictionary_free(world, &resolver->by_path);
    qn_dictionary_free(world, &resolver->ids);
    qn_dictionary_free(world, &resolver->steps);
    qn_dictionary_free(world, &resolver->bindings);
}

bool qn_description_read(qn_load *load, const qn_scene_desc *desc, const qn_record *previous,
                         qn_description *description) {
    qn_resolver resolver = {
        .load = load, .description = description, .desc = desc, .types.previous = previous};
    qn_scene_file *top = qn_files_read(&resolver);
    if (top != NULL && !load->stopped) {
        read_all(&resolver, top);
    }
    free_resolver(load->world, &resolver);
    load->name = load->top_name;
    return description->types.count > 0 && !load->stopped;
}

void qn_description_free(const qn_world *world, qn_description *description) {
    qn_keeper_free(world, &description->keeper);
    qn_keys_free(world, &description->keys);
    qn_load_free(world, description->spots.items);
    qn_load_free(world, description->files.items);
    qn_load_free(world, description->types.items);
    qn_load_free(world, description->redefined.items);
    qn_load_free(world, description->values.items);
    qn_load_free(world, description->links.items);
    qn_load_free(world, description->bindings.items);
    *description = (qn_description){0};
}
