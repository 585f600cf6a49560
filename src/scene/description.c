// Walking a scene's sections. Entities take two passes, since a reference may lead forwards.
#include "resolver.h"
#include "values.h"

#include <string.h>

enum {
    FORMAT_VERSION = 1
};

typedef enum section {
    SECTION_VERSION,
    SECTION_TYPES,
    SECTION_RELATIONS,
    SECTION_RESOURCES,
    SECTION_ENTITIES,
    SECTION_COUNT,
} section;

static const char *const section_names[] = {"quoin",     "types",    "relations",
                                            "resources", "entities", NULL};

// The keys of an entity that are not components.
static const char *const entity_words[] = {"children", "id", "was", "from", NULL};
static const char *const no_words[] = {NULL};

static qn_described_entity *entity_at(const qn_resolver *resolver, uint32_t index) {
    return (qn_described_entity *)resolver->description->entities.items + index;
}

static bool is_entity_word(const char *key) {
    for (size_t i = 0; entity_words[i] != NULL; i++) {
        if (key[0] == entity_words[i][0] && strcmp(key, entity_words[i]) == 0) {
            return true;
        }
    }
    return false;
}

static uint32_t keep_text(qn_resolver *resolver, const qn_node *node, const char *subject) {
    if (node == NULL || node->kind == QN_NODE_NULL) {
        return QN_NO_INDEX;
    }
    if (node->kind != QN_NODE_SCALAR) {
        qn_node_fail(resolver->load, node, subject, "text");
        return QN_NO_INDEX;
    }
    return qn_keys_add_text(resolver->load, &resolver->description->keys, node->as.text);
}

static uint32_t keep_id(qn_resolver *resolver, const qn_node *node, const qn_node *key) {
    uint32_t offset = keep_text(resolver, node, "id");
    if (offset == QN_NO_INDEX) {
        return offset;
    }
    void **owner = qn_dictionary_put(resolver->load, &resolver->ids, node->as.text);
    if (owner != NULL && *owner != NULL) {
        const qn_node *first = *owner;
        qn_load_fail(resolver->load, node->place, QN_ERROR_CONFLICT,
                     "repeated id '%.100s'; the entity on line %u has it too", node->as.text,
                     (unsigned)first->place.line);
    } else if (owner != NULL) {
        *owner = (void *)key;
    }
    return offset;
}

static bool add_entity(qn_resolver *resolver, const qn_node *key, const qn_node *body,
                       uint32_t parent) {
    qn_load *load = resolver->load;
    qn_description *description = resolver->description;
    qn_described_entity *entity = QN_APPEND(load, &description->entities, qn_described_entity);
    qn_key *entry = QN_APPEND(load, &description->keys.entries, qn_key);
    const qn_node **kept_body = QN_APPEND(load, &resolver->bodies, const qn_node *);
    if (entity == NULL || entry == NULL || kept_body == NULL) {
        return false;
    }
    qn_node_expect_map(load, body, key->as.text);
    *kept_body = body;
    *entity = (qn_described_entity){.place = key->place, .named_by_key = true};
    *entry = (qn_key){.parent = parent, .namesake = QN_NO_INDEX};
    entry->key = qn_keys_add_text(load, &description->keys, key->as.text);
    entry->id = keep_id(resolver, qn_node_find(body, "id"), key);
    entry->was = keep_text(resolver, qn_node_find(body, "was"), "was");
    return !load->stopped;
}

// The document's depth bounds the recursion.
static void gather_entities(qn_resolver *resolver, const qn_node *map, uint32_t parent) {
    for (size_t i = 0; i < qn_node_pairs(map); i++) {
        uint32_t index = resolver->description->entities.count;
        const qn_node *body = qn_node_value(map, i);
        if (resolver->load->stopped || !add_entity(resolver, qn_node_key(map, i), body, parent)) {
            return;
        }
        const qn_node *children = qn_node_find(body, "children");
        if (children != NULL && qn_node_expect_map(resolver->load, children, "children")) {
            gather_entities(resolver, children, index);
        }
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
    qn_described_link link = {.source = source, .place = to->place};
    link.target = to->kind == QN_NODE_NULL ? QN_NO_INDEX : qn_resolve_target(resolver, to);
    if (!qn_resolve_value(resolver, relation, node, &link.data) || link.target == QN_NO_INDEX) {
        return;
    }
    if (relation->component.id == QN_ID(ChildOf).id) {
        entity_at(resolver, source)->has_own_parent = true;
        if (qn_keys_at(&resolver->description->keys, source)->parent != QN_NO_INDEX) {
            qn_load_fail(load, to->place, QN_ERROR_CONFLICT,
                         "an entity under 'children' has its parent, and cannot have ChildOf too");
        }
    }
    qn_described_link *added = QN_APPEND(load, &resolver->description->links, qn_described_link);
    if (added != NULL) {
        *added = link;
    }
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

static void read_component(qn_resolver *resolver, uint32_t index, const qn_catalog_entry *entry,
                           const qn_node *node) {
    if (entry->component.id == QN_ID(Name).id) {
        entity_at(resolver, index)->named_by_key = false;
        if (node->kind == QN_NODE_NULL && !node->hides_colour) {
            return;
        }
    }
    qn_value value;
    if (qn_resolve_value(resolver, entry, node, &value)) {
        qn_value *added = QN_APPEND(resolver->load, &resolver->description->values, qn_value);
        if (added != NULL) {
            *added = value;
            entity_at(resolver, index)->value_count++;
        }
    }
}

static void read_entity(qn_resolver *resolver, uint32_t index, const qn_node *body) {
    entity_at(resolver, index)->first_value = resolver->description->values.count;
    for (size_t i = 0; i < qn_node_pairs(body) && !resolver->load->stopped; i++) {
        const qn_node *key = qn_node_key(body, i);
        if (is_entity_word(key->as.text)) {
            if (strcmp(key->as.text, "from") == 0) {
                qn_load_fail(resolver->load, key->place, QN_ERROR_INVALID,
                             "nesting a scene with 'from' is not supported");
            }
            continue;
        }
        const qn_catalog_entry *entry =
            qn_catalog_find(&resolver->catalog, key, "component", entity_words);
        if (entry != NULL && entry->is.relation) {
            read_links(resolver, index, entry, qn_node_value(body, i));
        } else if (entry != NULL) {
            read_component(resolver, index, entry, qn_node_value(body, i));
        }
    }
}

static void read_resource(qn_resolver *resolver, const qn_node *key, const qn_node *node) {
    const qn_catalog_entry *entry = qn_catalog_find(&resolver->catalog, key, "component", no_words);
    qn_value value;
    if (entry != NULL && entry->is.relation) {
        qn_load_fail(resolver->load, key->place, QN_ERROR_INVALID,
                     "%s is a relation, and cannot be a resource", entry->name);
    } else if (entry != NULL && qn_resolve_value(resolver, entry, node, &value)) {
        qn_described_resource *added =
            QN_APPEND(resolver->load, &resolver->description->resources, qn_described_resource);
        if (added != NULL) {
            *added = (qn_described_resource){value, key->place};
        }
    }
}

static void list_new_types(qn_resolver *resolver) {
    qn_catalog_entry *const *declared = resolver->catalog.declared.items;
    for (size_t i = 0; i < resolver->catalog.declared.count; i++) {
        const qn_catalog_entry *entry = declared[i];
        if (entry->registered == NULL && entry->state == QN_CATALOG_READY) {
            qn_described_type *added =
                QN_APPEND(resolver->load, &resolver->description->types, qn_described_type);
            if (added != NULL) {
                *added = (qn_described_type){entry->actual, entry->is, entry->place};
            }
        }
    }
}

static bool check_version(qn_load *load, const qn_node *node) {
    uint32_t version = FORMAT_VERSION;
    if (node != NULL && !qn_node_read_as(load, node, "quoin", QN_KIND_U32, &version)) {
        return false;
    }
    return node == NULL || version == FORMAT_VERSION ||
           qn_load_fail(load, node->place, QN_ERROR_INVALID,
                        "the scene is in format %u, and this version of Quoin reads format %d",
                        (unsigned)version, FORMAT_VERSION);
}

static void read_sections(qn_resolver *resolver, const qn_node *const *sections) {
    qn_load *load = resolver->load;
    for (size_t i = SECTION_TYPES; i < SECTION_COUNT; i++) {
        if (sections[i] != NULL) {
            qn_node_expect_map(load, sections[i], section_names[i]);
        }
    }
    qn_catalog_read(&resolver->catalog, sections[SECTION_TYPES], sections[SECTION_RELATIONS]);
    list_new_types(resolver);
    gather_entities(resolver, sections[SECTION_ENTITIES], QN_NO_INDEX);
    if (load->stopped || !qn_keys_index(load, &resolver->description->keys)) {
        return;
    }
    const qn_node *resources = sections[SECTION_RESOURCES];
    for (size_t i = 0; i < qn_node_pairs(resources) && !load->stopped; i++) {
        read_resource(resolver, qn_node_key(resources, i), qn_node_value(resources, i));
    }
    const qn_node *const *bodies = resolver->bodies.items;
    for (uint32_t i = 0; i < resolver->bodies.count && !load->stopped; i++) {
        read_entity(resolver, i, bodies[i]);
    }
}

void qn_description_read(qn_load *load, const qn_node *root, qn_description *description) {
    // Another version's keys would only add noise.
    if (!qn_node_expect_map(load, root, "a scene") ||
        !check_version(load, qn_node_find(root, section_names[SECTION_VERSION]))) {
        return;
    }
    const qn_node *sections[SECTION_COUNT];
    qn_node_options(load, root, "section", section_names, sections);
    qn_resolver resolver = {.load = load,
                            .description = description,
                            .catalog = {.load = load, .keeper = &description->keeper}};
    read_sections(&resolver, sections);
    qn_catalog_free(&resolver.catalog);
    qn_load_free(load->world, resolver.bodies.items);
    qn_dictionary_free(load->world, &resolver.ids);
    qn_dictionary_free(load->world, &resolver.bindings);
}

void qn_description_free(const qn_world *world, qn_description *description) {
    qn_keeper_free(world, &description->keeper);
    qn_keys_free(world, &description->keys);
    qn_load_free(world, description->types.items);
    qn_load_free(world, description->entities.items);
    qn_load_free(world, description->values.items);
    qn_load_free(world, description->resources.items);
    qn_load_free(world, description->links.items);
    qn_load_free(world, description->references.items);
    qn_load_free(world, description->bindings.items);
    *description = (qn_description){0};
}
