#include "scene/resolve/type/catalog.h"
#include "scene/record/type_owners.h"
#include "scene/resolve/type/values.h"

#include "scene/resolve/type/fields.h"

#include <quoin/toggle.h>

#include <stdio.h>
#include <string.h>

static const qn_doc_node no_fields = {.as.text = "", .kind = QN_DOC_NULL};

// For the name of a tag that says that a component is off, the component's. Otherwise null.
static const char *subject_name(const char *name) {
    const size_t length = strlen(QN_OFF_TAG_PREFIX);
    return strncmp(name, QN_OFF_TAG_PREFIX, length) == 0 ? name + length : NULL;
}

static const char *off_tag_name(qn_load *load, const char *subject) {
    const size_t size = sizeof QN_OFF_TAG_PREFIX + strlen(subject);
    char *name = QN_SCRATCH(load, char, size);
    if (name != NULL) {
        (void)snprintf(name, size, QN_OFF_TAG_PREFIX "%s", subject);
    }
    return name;
}

static const qn_component_info *find_by_name_or_was(const qn_world *world, const char *name) {
    const qn_component_info *info =
        qn_component_get_info(world, qn_component_id(name, strlen(name)));
    if (info != NULL && strcmp(info->name, name) == 0) {
        return info;
    }
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        if (info->was != NULL && strcmp(info->was, name) == 0) {
            break;
        }
    }
    return info;
}

const qn_component_info *qn_find_registered(const qn_world *world, const char *name) {
    const qn_component_info *info = find_by_name_or_was(world, name);
    if (info != NULL || subject_name(name) == NULL) {
        return info;
    }
    const qn_component_info *subject = find_by_name_or_was(world, subject_name(name));
    return subject != NULL ? qn_toggle_tag(world, subject->component) : NULL;
}

const char *qn_former_name(qn_load *load, const qn_component_info *info) {
    const qn_component_info *subject = qn_toggle_subject(load->world, info->component);
    return subject != NULL && subject->was != NULL ? off_tag_name(load, subject->was) : info->was;
}

// The name under which a type that the world lacks is to be registered. Null without memory.
static const char *name_to_register(qn_load *load, const char *name) {
    const qn_component_info *subject =
        subject_name(name) != NULL ? find_by_name_or_was(load->world, subject_name(name)) : NULL;
    return subject != NULL ? off_tag_name(load, subject->name) : name;
}

bool qn_catalog_may_define(const qn_catalog *catalog, const qn_component_info *registered) {
    const qn_record *previous = catalog->shared->previous;
    if (previous == NULL || !qn_is_provisional(catalog->load->world, registered->component)) {
        return false;
    }
    const qn_kept_type *types = previous->types.items;
    for (size_t i = 0; i < previous->types.count; i++) {
        if (types[i].defined && strcmp(types[i].name, registered->name) == 0) {
            return qn_record_has_schema(catalog->load, previous, types[i].schema, registered->type);
        }
    }
    return false;
}

// Whether a reload is reading the file that the type came from, whatever its own record says.
static bool is_from_this_file(const qn_catalog *catalog, const qn_component_info *registered) {
    const qn_load *load = catalog->load;
    const qn_record *previous = catalog->shared->previous;
    if (previous == NULL || !qn_is_provisional(load->world, registered->component)) {
        return false;
    }
    qn_type_owner owner = {registered->component.id, qn_owner_of_path(load->name)};
    if (catalog->shared->top_is_text && strcmp(load->name, load->top_name) == 0) {
        owner.file = previous->files.items[0].hash;
    }
    return qn_type_is_owned_by(load->world, owner);
}

// Makes the entry the first of its name.
static bool add_first_of_name(qn_catalog *catalog, qn_catalog_entry *entry, bool declared) {
    qn_load *load = catalog->load;
    const qn_component_info *registered = entry->registered;
    const char *name = registered != NULL ? registered->name : entry->name;
    entry->index = catalog->shared->entries.count;
    if (!qn_load_push(load, &catalog->shared->entries, entry) ||
        !qn_dictionary_set(load, &catalog->shared->by_name, name, entry)) {
        return false;
    }

    entry->defines = registered == NULL;
    if (registered != NULL && declared) {
        entry->defines =
            is_from_this_file(catalog, registered) || qn_catalog_may_define(catalog, registered);
    }
    if (registered != NULL) {
        entry->component = registered->component;
        entry->is = registered->is;
    }
    if (!entry->defines) {
        // A copy, since an observer may register the type anew while values of it are held.
        entry->actual =
            qn_value_pool_create_type(load, catalog->pool, entry->where.place, registered->type);
    }
    return true;
}

// Null, without a problem, for a name that is neither declared nor known.
static qn_catalog_entry *add_entry(qn_catalog *catalog, const qn_doc_node *name, bool declared) {
    qn_load *load = catalog->load;
    const qn_component_info *registered = qn_find_registered(load->world, name->as.text);
    const char *present =
        registered != NULL ? registered->name : name_to_register(load, name->as.text);
    if (present == NULL) {
        return NULL;
    }
    const qn_catalog_entry *first = qn_dictionary_get(&catalog->shared->by_name, present);
    if (!declared && registered == NULL && first == NULL) {
        return NULL;
    }
    qn_catalog_entry *entry = QN_SCRATCH(load, qn_catalog_entry, 1);
    if (entry == NULL) {
        return NULL;
    }
    void **slot = qn_dictionary_put(load, &catalog->by_name, name->as.text);
    if (slot == NULL) {
        return NULL;
    }
    // Each file has an entry of its own, but all share the index and the actual type of the first.
    if (first != NULL) {
        *entry = *first;
    } else {
        *entry = (qn_catalog_entry){.registered = registered,
                                    .component = qn_component_id(present, strlen(present))};
    }
    entry->name = name->as.text;
    // An off tag is built under its component's present name.
    if (subject_name(present) != NULL && strcmp(present, name->as.text) != 0) {
        entry->name = off_tag_name(load, subject_name(present));
    }
    if (entry->name == NULL) {
        return NULL;
    }
    entry->where = (qn_file_place){load->name, name->place};
    entry->defines = false;
    if (first == NULL && !add_first_of_name(catalog, entry, declared)) {
        return NULL;
    }
    entry->written = entry->actual;
    entry->state = entry->actual != NULL || entry->defines ? QN_CATALOG_READY : QN_CATALOG_BROKEN;
    if (qn_is_library_component(entry->component)) {
        qn_load_fail(load, name->place, QN_ERROR_INVALID, "%s is for the library's own use",
                     entry->name);
        entry->state = QN_CATALOG_BROKEN;
    }
    *slot = entry;
    return entry;
}

static qn_catalog_entry *declare(qn_catalog *catalog, const qn_doc_node *name, bool is_relation) {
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
    qn_catalog_entry *entry = add_entry(catalog, name, true);
    if (entry == NULL || entry->state == QN_CATALOG_BROKEN) {
        return NULL;
    }
    if ((entry->registered != NULL || !entry->defines) && entry->is.relation != is_relation) {
        qn_load_fail(load, name->place, QN_ERROR_CONFLICT,
                     "%s is registered as a %s, so describe it under '%s'", entry->name,
                     is_relation ? "component" : "relation", is_relation ? "types" : "relations");
        if (entry->defines) {
            entry->state = QN_CATALOG_BROKEN;
        }
        return NULL;
    }
    if (!qn_load_push(load, &catalog->declared, entry)) {
        entry->state = QN_CATALOG_BROKEN;
        return NULL;
    }
    entry->is.relation = is_relation;
    entry->state = QN_CATALOG_DECLARED;
    return entry;
}

static void read_relation(qn_load *load, const qn_doc_node *node, qn_catalog_entry *entry) {
    static const char *const names[] = {"many", "owned", "acyclic", "symmetric", "fields", NULL};
    const qn_doc_node *options[5];
    qn_component_options is = {.relation = true};
    bool *flags[] = {&is.many, &is.owned, &is.acyclic, &is.symmetric};
    bool read = qn_doc_expect_map(load, node, entry->name);
    read &= qn_doc_options(load, node, "relation option", names, options);
    for (size_t i = 0; i < QN_COUNT_OF(flags); i++) {
        read &= !options[i] || qn_doc_read_as(load, options[i], names[i], QN_KIND_BOOL, flags[i]);
    }
    if (is.symmetric && is.acyclic) {
        read = qn_load_fail(
            load, options[3]->place, QN_ERROR_INVALID,
            "%s cannot be both 'symmetric' and 'acyclic': a link and its way back are a cycle",
            entry->name);
    }
    entry->fields = options[4] != NULL ? options[4] : &no_fields;
    const qn_doc_node *clash = qn_doc_find(entry->fields, "to");
    if (clash != NULL) {
        read = qn_load_fail(load, clash->place, QN_ERROR_INVALID,
                            "a relation cannot have a field 'to', which names a link's target");
    }
    if (entry->defines && entry->registered != NULL &&
        (is.many != entry->is.many || is.owned != entry->is.owned ||
         is.acyclic != entry->is.acyclic || is.symmetric != entry->is.symmetric)) {
        read =
            read &&
            qn_load_fail(
                load, entry->where.place, QN_ERROR_CONFLICT,
                "'many', 'owned', 'acyclic' and 'symmetric' of %s cannot change in a running world",
                entry->name);
    }
    if (entry->defines && entry->registered == NULL) {
        entry->is = is;
    }
    if (!read) {
        entry->state = QN_CATALOG_BROKEN;
    }
}

// A field's type may be declared later in the file, and is then built on the way.
static bool find_field_type(void *catalog, const qn_doc_node *name, const char *const *primitives,
                            qn_type_pair *found) {
    const qn_catalog_entry *entry = qn_catalog_find(catalog, name, "type", primitives);
    if (entry == NULL) {
        return false;
    }
    *found = (qn_type_pair){entry->written, entry->actual};
    return true;
}

bool qn_catalog_build(qn_catalog *catalog, qn_catalog_entry *entry) {
    const qn_type_reader reader = {catalog->load, catalog->pool, find_field_type, catalog};
    const qn_struct_text text = {entry->name, entry->where.place, entry->fields, entry->defines};
    qn_type_pair types = {entry->written, entry->actual};
    bool built = qn_read_struct_type(&reader, &text, &types);
    entry->written = types.written;
    entry->actual = types.actual;
    return built;
}

// Builds a declared entry. `use` is what needs it.
static bool make_ready(qn_catalog *catalog, qn_catalog_entry *entry, qn_place use) {
    if (entry->state == QN_CATALOG_BUILDING) {
        return qn_load_fail(catalog->load, use, QN_ERROR_CYCLE, "the type %s contains itself",
                            entry->name);
    }
    if (entry->state != QN_CATALOG_DECLARED) {
        return entry->state == QN_CATALOG_READY;
    }
    if (catalog->depth > QN_MAX_TYPE_DEPTH) {
        return qn_load_fail(catalog->load, use, QN_ERROR_LIMIT,
                            "types may be nested at most %d deep", QN_MAX_TYPE_DEPTH);
    }
    entry->state = QN_CATALOG_BUILDING;
    catalog->depth++;
    bool built = qn_catalog_build(catalog, entry);
    catalog->depth--;
    entry->state = built ? QN_CATALOG_READY : QN_CATALOG_BROKEN;
    // Listed only now, and so after the types within it, which must migrate first.
    if (entry->defines) {
        qn_load_push(catalog->load, &catalog->shared->built, entry);
    }
    return built;
}

void qn_catalog_read(qn_catalog *catalog, const qn_doc_node *types, const qn_doc_node *relations) {
    qn_load *load = catalog->load;
    for (size_t i = 0; i < qn_doc_pairs(types); i++) {
        if (load->stopped) {
            break;
        }
        qn_catalog_entry *entry = declare(catalog, qn_doc_key(types, i), false);
        if (entry != NULL) {
            entry->fields = qn_doc_value(types, i);
        }
    }
    for (size_t i = 0; i < qn_doc_pairs(relations); i++) {
        if (load->stopped) {
            break;
        }
        qn_catalog_entry *entry = declare(catalog, qn_doc_key(relations, i), true);
        if (entry != NULL) {
            read_relation(load, qn_doc_value(relations, i), entry);
        }
    }
    // All names are declared before any is built, so that their order in the file does not matter.
    qn_catalog_entry **declared = catalog->declared.items;
    for (size_t i = 0; i < catalog->declared.count; i++) {
        if (load->stopped) {
            return;
        }
        make_ready(catalog, declared[i], declared[i]->where.place);
    }
}

void qn_catalog_free(qn_catalog *catalog) {
    qn_dictionary_free(catalog->load->heap, &catalog->by_name);
    qn_heap_free(catalog->load->heap, catalog->declared.items);
}

void qn_type_table_free(const qn_world *world, qn_type_table *shared) {
    qn_dictionary_free(qn_world_heap(world), &shared->by_name);
    qn_heap_free(qn_world_heap(world), shared->entries.items);
    qn_heap_free(qn_world_heap(world), shared->built.items);
}

static void fail_unknown(qn_catalog *catalog, const qn_doc_node *name, const char *what,
                         const char *const *others) {
    qn_suggestion suggestion = {.wanted = name->as.text, .length = name->count};
    qn_catalog_entry **known = catalog->shared->entries.items;
    for (size_t i = 0; i < catalog->shared->entries.count; i++) {
        qn_suggestion_offer(&suggestion, known[i]->name);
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

#define WORD(word) \
    { .as.text = (word), .count = sizeof(word) - 1, .kind = QN_DOC_SCALAR }
#define WITHIN(node_kind, nodes, length) \
    { .as.items = (qn_doc_node *)(nodes), .count = (length), .kind = (node_kind) }

// The fields of a component of <quoin/audience.h> as a file would describe them, or null.
static const qn_doc_node *audience_fields(const char *name) {
    static const qn_doc_node id[] = {WORD("u64")};
    static const qn_doc_node group[] = {WORD("id"), WORD("u32")};
    static const qn_doc_node owner[] = {WORD("peer"), WORD("u64")};
    static const qn_doc_node sight[] = {WORD("radius"), WORD("f32")};
    static const qn_doc_node visibility[] = {WORD("hidden"), WITHIN(QN_DOC_SEQUENCE, id, 1),
                                             WORD("shown"), WITHIN(QN_DOC_SEQUENCE, id, 1)};
    static const qn_doc_node types[] = {WORD("NetGroup"),      WITHIN(QN_DOC_MAP, group, 1),
                                        WORD("NetOwner"),      WITHIN(QN_DOC_MAP, owner, 1),
                                        WORD("NetVisibility"), WITHIN(QN_DOC_MAP, visibility, 2),
                                        WORD("NetSight"),      WITHIN(QN_DOC_MAP, sight, 1)};
    for (size_t i = 0; i < sizeof types / sizeof *types; i += 2) {
        if (strcmp(name, types[i].as.text) == 0) {
            return &types[i + 1];
        }
    }
    return NULL;
}

static bool is_off_tag_of_known(const qn_catalog *catalog, const char *name) {
    const char *subject = subject_name(name);
    return subject != NULL && (qn_dictionary_get(&catalog->shared->by_name, subject) != NULL ||
                               find_by_name_or_was(catalog->load->world, subject) != NULL);
}

// A level is often loaded before there is a server or anything has been toggled, or by a tool. So a
// file may say who sees an entity, and what is off, without describing those components.
static qn_catalog_entry *add_if_built_in(qn_catalog *catalog, const qn_doc_node *name) {
    const qn_doc_node *fields =
        is_off_tag_of_known(catalog, name->as.text) ? &no_fields : audience_fields(name->as.text);
    qn_catalog_entry *entry = fields != NULL ? add_entry(catalog, name, true) : NULL;
    if (entry != NULL) {
        entry->fields = fields;
        entry->is.sparse = true;
        entry->state = QN_CATALOG_DECLARED;
    }
    return entry;
}

const qn_catalog_entry *qn_catalog_find(qn_catalog *catalog, const qn_doc_node *name,
                                        const char *what, const char *const *others) {
    qn_catalog_entry *entry = qn_dictionary_get(&catalog->by_name, name->as.text);
    if (entry == NULL) {
        entry = add_entry(catalog, name, false);
    }
    if (entry == NULL) {
        entry = add_if_built_in(catalog, name);
    }
    if (entry == NULL) {
        if (!name->optional) {
            fail_unknown(catalog, name, what, others);
        }
        return NULL;
    }
    return make_ready(catalog, entry, name->place) ? entry : NULL;
}

const qn_catalog_entry *qn_catalog_find_registered(qn_catalog *catalog, const char *name) {
    qn_doc_node node = {
        .as.text = name, .count = (uint32_t)strlen(name), .kind = QN_DOC_SCALAR, .optional = true};
    return qn_catalog_find(catalog, &node, NULL, NULL);
}
