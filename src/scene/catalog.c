#include "catalog.h"
#include "instance.h"
#include "values.h"

#include <string.h>

static const qn_node no_fields = {.as.text = "", .kind = QN_NODE_NULL};

static const qn_component_info *find_registered(const qn_world *world, const qn_node *name) {
    const qn_component_info *info =
        qn_component_get_info(world, qn_component_id(name->as.text, name->count));
    if (info != NULL && strcmp(info->name, name->as.text) == 0) {
        return info;
    }
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        if (info->was != NULL && strcmp(info->was, name->as.text) == 0) {
            break;
        }
    }
    return info;
}

static qn_catalog_entry *add_entry(qn_catalog *catalog, const qn_node *name,
                                   const qn_component_info *registered) {
    qn_catalog_entry *entry = QN_SCRATCH(catalog->load, qn_catalog_entry, 1);
    void **slot = entry ? qn_dictionary_put(catalog->load, &catalog->by_name, name->as.text) : NULL;
    if (slot == NULL) {
        return NULL;
    }
    *entry = (qn_catalog_entry){.name = name->as.text,
                                .place = name->place,
                                .component = qn_component_id(name->as.text, name->count)};
    if (registered != NULL) {
        entry->registered = registered;
        entry->component = registered->component;
        entry->is = registered->is;
        // A copy, since an observer may register the type anew while values of it are held.
        entry->actual =
            qn_keeper_type(catalog->load, catalog->keeper, name->place, registered->type);
        entry->written = entry->actual;
        entry->state = entry->actual != NULL ? QN_CATALOG_READY : QN_CATALOG_BROKEN;
    }
    if (qn_instance_reserves(entry->component)) {
        qn_load_fail(catalog->load, name->place, QN_ERROR_INVALID,
                     "%s is for the library's own use", entry->name);
        entry->state = QN_CATALOG_BROKEN;
    }
    *slot = entry;
    return entry;
}

static qn_catalog_entry *declare(qn_catalog *catalog, const qn_node *name, bool is_relation) {
    qn_load *load = catalog->load;
    if (catalog->declared.count == QN_MAX_SCENE_TYPES) {
        qn_load_fail(load, name->place, QN_ERROR_LIMIT,
                     "a scene may describe at most %d types and relations", QN_MAX_SCENE_TYPES);
        return NULL;
    }
    if (qn_dictionary_get(&catalog->by_name, name->as.text) != NULL) {
        qn_load_fail(load, name->place, QN_ERROR_CONFLICT,
                     "'%.100s' is described both as a type and as a relation", name->as.text);
        return NULL;
    }
    qn_catalog_entry *entry = add_entry(catalog, name, find_registered(load->world, name));
    if (entry == NULL || entry->state == QN_CATALOG_BROKEN) {
        return NULL;
    }
    if (entry->registered != NULL && entry->is.relation != is_relation) {
        qn_load_fail(load, name->place, QN_ERROR_CONFLICT,
                     "%s is registered as a %s, so describe it under '%s'", entry->name,
                     is_relation ? "component" : "relation", is_relation ? "types" : "relations");
        return NULL;
    }
    qn_catalog_entry **slot = QN_APPEND(load, &catalog->declared, qn_catalog_entry *);
    if (slot == NULL) {
        return NULL;
    }
    entry->is.relation = is_relation;
    entry->state = QN_CATALOG_DECLARED;
    *slot = entry;
    return entry;
}

static void read_relation(qn_load *load, const qn_node *node, qn_catalog_entry *entry) {
    static const char *const names[] = {"many", "owned", "acyclic", "fields", NULL};
    const qn_node *options[4];
    qn_component_options is = {.relation = true};
    bool *flags[] = {&is.many, &is.owned, &is.acyclic};
    bool read = qn_node_expect_map(load, node, entry->name);
    read &= qn_node_options(load, node, "relation option", names, options);
    for (size_t i = 0; i < 3; i++) {
        read &= !options[i] || qn_node_read_as(load, options[i], names[i], QN_KIND_BOOL, flags[i]);
    }
    entry->fields = options[3] != NULL ? options[3] : &no_fields;
    const qn_node *clash = qn_node_find(entry->fields, "to");
    if (clash != NULL) {
        read = qn_load_fail(load, clash->place, QN_ERROR_INVALID,
                            "a relation cannot have a field 'to', which names a link's target");
    }
    entry->is = entry->registered != NULL ? entry->is : is;
    entry->state = read ? entry->state : QN_CATALOG_BROKEN;
}

static bool make_ready(qn_catalog *catalog, qn_catalog_entry *entry, qn_place use) {
    if (entry->state == QN_CATALOG_BUILDING) {
        return qn_load_fail(catalog->load, use, QN_ERROR_CYCLE, "the type %s contains itself",
                            entry->name);
    }
    if (entry->state == QN_CATALOG_DECLARED) {
        if (catalog->depth > QN_MAX_TYPE_DEPTH) {
            return qn_load_fail(catalog->load, use, QN_ERROR_LIMIT,
                                "types may be nested at most %d deep", QN_MAX_TYPE_DEPTH);
        }
        entry->state = QN_CATALOG_BUILDING;
        catalog->depth++;
        entry->state = qn_catalog_build(catalog, entry) ? QN_CATALOG_READY : QN_CATALOG_BROKEN;
        catalog->depth--;
    }
    return entry->state == QN_CATALOG_READY;
}

void qn_catalog_read(qn_catalog *catalog, const qn_node *types, const qn_node *relations) {
    qn_load *load = catalog->load;
    for (size_t i = 0; i < qn_node_pairs(types) && !load->stopped; i++) {
        qn_catalog_entry *entry = declare(catalog, qn_node_key(types, i), false);
        if (entry != NULL) {
            entry->fields = qn_node_value(types, i);
        }
    }
    for (size_t i = 0; i < qn_node_pairs(relations) && !load->stopped; i++) {
        qn_catalog_entry *entry = declare(catalog, qn_node_key(relations, i), true);
        if (entry != NULL) {
            read_relation(load, qn_node_value(relations, i), entry);
        }
    }
    qn_catalog_entry **declared = catalog->declared.items;
    for (size_t i = 0; i < catalog->declared.count && !load->stopped; i++) {
        make_ready(catalog, declared[i], declared[i]->place);
    }
}

void qn_catalog_free(qn_catalog *catalog) {
    qn_dictionary_free(catalog->load->world, &catalog->by_name);
    qn_load_free(catalog->load->world, catalog->declared.items);
}

static void fail_unknown(qn_catalog *catalog, const qn_node *name, const char *what,
                         const char *const *others) {
    qn_suggestion suggestion = {.wanted = name->as.text, .length = name->count};
    qn_catalog_entry **declared = catalog->declared.items;
    for (size_t i = 0; i < catalog->declared.count; i++) {
        qn_suggestion_offer(&suggestion, declared[i]->name);
    }
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(catalog->load->world, i)) != NULL; i++) {
        qn_suggestion_offer(&suggestion, info->name);
    }
    for (size_t i = 0; others[i] != NULL; i++) {
        qn_suggestion_offer(&suggestion, others[i]);
    }
    qn_load_fail_unknown(catalog->load, name->place, what, &suggestion);
}

const qn_catalog_entry *qn_catalog_find(qn_catalog *catalog, const qn_node *name, const char *what,
                                        const char *const *others) {
    qn_catalog_entry *entry = qn_dictionary_get(&catalog->by_name, name->as.text);
    if (entry == NULL) {
        const qn_component_info *registered = find_registered(catalog->load->world, name);
        if (registered == NULL) {
            if (!name->optional) {
                fail_unknown(catalog, name, what, others);
            }
            return NULL;
        }
        entry = add_entry(catalog, name, registered);
    }
    return entry != NULL && make_ready(catalog, entry, name->place) ? entry : NULL;
}
