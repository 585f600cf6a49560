#include "scene/resolve/entities.h"
#include "scene/resolve/cache/values.h"
#include "scene/resolve/component.h"
#include "scene/resolve/references.h"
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

static qn_catalog *enter(qn_resolver *resolver, qn_file_scope *scope) {
    resolver->scope = scope;
    resolver->load->name = scope->file->name;
    return &scope->file->catalog;
}

static void read_link(qn_resolver *resolver, uint32_t source, const qn_catalog_entry *relation,
                      const qn_doc_node *node) {
    qn_load *load = resolver->load;
    const qn_doc_node *to = node->kind == QN_DOC_MAP ? qn_doc_find(node, "to") : node;
    if (to == NULL) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID,
                     "%s: a link needs a target, as in {to: bob}", relation->name);
        return;
    }
    if (!qn_doc_has_text(to)) {
        qn_doc_fail(load, to, relation->name, "an entity's key or path");
        return;
    }
    qn_described_link link = {.source = source, .where = {load->name, to->place}};
    link.target = to->kind == QN_DOC_NULL ? QN_NO_INDEX : qn_resolve_target(resolver, to);
    if (!qn_resolve_value(resolver, relation, node, true, &link.value) ||
        link.target == QN_NO_INDEX) {
        return;
    }
    if (relation->component.id == QN_ID(ChildOf).id) {
        qn_tree_at(resolver, source)->has_own_parent = true;
        if (qn_keys_at(&resolver->description->keys, source)->parent != resolver->scope->mount) {
            qn_load_fail(load, to->place, QN_ERROR_CONFLICT,
                         "an entity under 'children' has its parent, and cannot have ChildOf too");
        }
    }
    qn_load_push(resolver->load, &resolver->description->links, link);
}

static void read_links(qn_resolver *resolver, uint32_t source, const qn_catalog_entry *relation,
                       const qn_doc_node *node) {
    if (node->kind != QN_DOC_SEQUENCE) {
        read_link(resolver, source, relation, node);
        return;
    }
    if (node->count > 1 && !relation->is.many) {
        qn_load_fail(resolver->load, node->as.items[1].place, QN_ERROR_CONFLICT,
                     "%s allows one target, as it lacks 'many: true'", relation->name);
    }
    for (size_t i = 0; i < node->count; i++) {
        if (resolver->load->stopped) {
            return;
        }
        read_link(resolver, source, relation, &node->as.items[i]);
    }
}

static void read_component(qn_resolver *resolver, uint32_t first, const qn_catalog_entry *entry,
                           const qn_doc_node *node) {
    qn_described_value *earlier =
        qn_description_find_value(resolver->description, first, entry->index);
    // A tag is a tick box. Left unticked in an outer file, it takes back a nested file's tick.
    if (entry->written->size == 0 && qn_doc_says(resolver->load->world, node, false)) {
        if (earlier != NULL) {
            qn_described_values *values = &resolver->description->values;
            size_t position = (size_t)(earlier - values->items);
            qn_erase(values, position);
        }
        return;
    }
    if (earlier != NULL) {
        qn_resolve_value(resolver, entry, node, false, earlier);
        return;
    }
    qn_described_value value;
    if (qn_resolve_value(resolver, entry, node, true, &value)) {
        qn_load_push(resolver->load, &resolver->description->values, value);
    }
}

// Whether the layer of that index, or one after it, has the key.
static bool is_given_from(const qn_resolver *resolver, uint32_t layer, const char *key) {
    while (layer != QN_NO_INDEX && qn_doc_find(qn_layer_at(resolver, layer)->body, key) == NULL) {
        layer = qn_layer_at(resolver, layer)->next;
    }
    return layer != QN_NO_INDEX;
}

// A later layer's fields override one by one, but its name and its lists of links as a whole.
static void read_layer(qn_resolver *resolver, const qn_layer *layer, uint32_t first) {
    qn_catalog *catalog = enter(resolver, layer->scope);
    for (size_t i = 0; i < qn_doc_pairs(layer->body); i++) {
        if (resolver->load->stopped) {
            return;
        }
        const qn_doc_node *key = qn_doc_key(layer->body, i);
        const qn_doc_node *node = qn_doc_value(layer->body, i);
        if (node->kind == QN_DOC_VALUE) {
            qn_take_cached_value(resolver, key, node, first);
            continue;
        }
        if (is_entity_word(key->as.text)) {
            continue;
        }
        const qn_catalog_entry *entry = qn_catalog_find(catalog, key, "component", entity_words);
        if (entry == NULL) {
            continue;
        }
        // What a later layer replaces as a whole need not be read at all.
        bool is_name = entry->component.id == QN_ID(Name).id;
        if ((is_name || entry->is.relation) && is_given_from(resolver, layer->next, key->as.text)) {
            continue;
        }
        // `Name: null` leaves the entity without a name.
        if (is_name && node->kind == QN_DOC_NULL && !node->hides_colour) {
            continue;
        }
        if (entry->is.relation) {
            read_links(resolver, layer->entity, entry, node);
        } else {
            read_component(resolver, first, entry, node);
        }
    }
}

// So that what a dropped component required is dropped with it, as if it had never been loaded.
static void add_required(qn_resolver *resolver, qn_catalog *catalog, uint32_t first) {
    const qn_described_values *values = &resolver->description->values;
    for (uint32_t i = first, end = values->count; i < end; i++) {
        uint32_t type = values->items[i].type;
        const qn_component_info *info = resolver->types.entries.items[type]->registered;
        if (info == NULL) {
            continue;
        }
        for (size_t j = 0; j < info->required_count; j++) {
            const char *name =
                qn_component_get_info(resolver->load->world, info->required[j])->name;
            const qn_catalog_entry *entry = qn_catalog_find_registered(catalog, name);
            if (entry != NULL &&
                qn_description_find_value(resolver->description, first, entry->index) == NULL) {
                qn_load_push(resolver->load, &resolver->description->values,
                             (qn_described_value){
                                 .type = entry->index, .number = QN_NO_INDEX, .implied = true});
            }
        }
    }
}

static void read_entity(qn_resolver *resolver, qn_catalog *top, uint32_t index,
                        uint32_t name_type) {
    qn_description *description = resolver->description;
    qn_key *key = qn_keys_at(&description->keys, index);
    key->first_value = description->values.count;
    uint32_t layer = qn_tree_at(resolver, index)->first_layer;
    // Unless a layer says otherwise, the key is the name.
    if (!is_given_from(resolver, layer, "Name")) {
        qn_name *name = qn_load_take(resolver->load, &description->pool.memory, sizeof *name,
                                     _Alignof(qn_name));
        if (name == NULL) {
            return;
        }
        name->value = qn_keys_text(&description->keys, key->key);
        qn_load_push(resolver->load, &resolver->description->values,
                     (qn_described_value){.data = name, .type = name_type, .number = QN_NO_INDEX});
    }
    // From the innermost file outwards, so that the outermost has the last word.
    for (; layer != QN_NO_INDEX; layer = qn_layer_at(resolver, layer)->next) {
        read_layer(resolver, qn_layer_at(resolver, layer), key->first_value);
    }
    add_required(resolver, top, key->first_value);
}

static void read_resources(qn_resolver *resolver, qn_file_scope *scope) {
    qn_catalog *catalog = enter(resolver, scope);
    const qn_doc_node *map = scope->file->resources;
    for (size_t i = 0; i < qn_doc_pairs(map); i++) {
        if (resolver->load->stopped) {
            return;
        }
        const qn_doc_node *key = qn_doc_key(map, i);
        const qn_catalog_entry *entry = qn_catalog_find(catalog, key, "component", no_words);
        if (entry != NULL && entry->is.relation) {
            qn_load_fail(resolver->load, key->place, QN_ERROR_INVALID,
                         "%s is a relation, and cannot be a resource", entry->name);
        } else if (entry != NULL) {
            read_component(resolver, resolver->description->first_resource, entry,
                           qn_doc_value(map, i));
        }
    }
}

// Gives each entity without a ChildOf of its own the link that nesting implies. Those go before the
// written links, so that nested children come first in their parent's list.
static void add_parents(qn_resolver *resolver, uint32_t child_of) {
    qn_description *description = resolver->description;
    qn_described_links written = description->links;
    description->links = (qn_described_links){0};
    qn_load_reserve(resolver->load, &description->links,
                    (size_t)written.count + description->entity_places.count);
    for (uint32_t i = 0; i < description->entity_places.count; i++) {
        uint32_t parent = qn_keys_at(&description->keys, i)->parent;
        if (!qn_tree_at(resolver, i)->has_own_parent) {
            qn_load_push(resolver->load, &description->links,
                         (qn_described_link){i,
                                             parent != QN_NO_INDEX ? parent : QN_TARGET_HOST,
                                             {.type = child_of, .number = QN_NO_INDEX},
                                             description->entity_places.items[i]});
        }
    }
    for (size_t i = 0; i < written.count; i++) {
        qn_load_push(resolver->load, &description->links, written.items[i]);
    }
    qn_heap_free(resolver->load->heap, written.items);
}

bool qn_resolve_entities(qn_resolver *resolver, qn_catalog *top) {
    qn_load *load = resolver->load;
    qn_description *description = resolver->description;
    const qn_catalog_entry *name = qn_catalog_find_registered(top, "Name");
    const qn_catalog_entry *child_of = qn_catalog_find_registered(top, "ChildOf");
    if (name == NULL || child_of == NULL || load->stopped ||
        !qn_keys_index(load, &description->keys)) {
        return false;
    }
    // A reload has about as many values as the last time.
    const qn_record *previous = resolver->types.previous;
    if (previous != NULL && !qn_load_reserve(load, &description->values, previous->values.count)) {
        return false;
    }
    assert(description->entity_places.count == description->keys.entries.count);
    for (uint32_t i = 0; i < description->entity_places.count; i++) {
        if (load->stopped) {
            break;
        }
        read_entity(resolver, top, i, name->index);
    }
    description->first_resource = description->values.count;
    // Inner files come first, so that an outer one overrides their resources.
    for (size_t i = 0; i < resolver->scopes.count; i++) {
        if (load->stopped) {
            break;
        }
        read_resources(resolver, resolver->scopes.items[i]);
    }
    add_parents(resolver, child_of->index);
    return true;
}
