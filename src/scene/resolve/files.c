#include "scene/resolve/files.h"
#include "scene/file/paths.h"
#include "scene/file/read.h"
#include "scene/gltf/file.h"
#include "scene/resolve/cache/reparse.h"
#include "scene/resolve/document.h"
#include "scene/resolve/type/values.h"

enum {
    FORMAT_VERSION = 1
};

typedef enum file_section {
    SECTION_SCHEMA, // for editors; nothing here reads it
    SECTION_VERSION,
    SECTION_TYPES,
    SECTION_RELATIONS,
    SECTION_RESOURCES,
    SECTION_ENTITIES,
    SECTION_COUNT,
} file_section;

static const char *const section_names[] = {"$schema",   "quoin",    "types", "relations",
                                            "resources", "entities", NULL};

static qn_scene_file *read_file(qn_resolver *resolver, const char *name, const char *absolute,
                                const qn_scene_desc *origin, qn_file_place asker, size_t level);

static bool check_version(qn_load *load, const qn_doc_node *node) {
    uint32_t version = FORMAT_VERSION;
    if (node != NULL && !qn_doc_read_as(load, node, "quoin", QN_KIND_U32, &version)) {
        return false;
    }
    if (node == NULL || version == FORMAT_VERSION) {
        return true;
    }
    return qn_load_fail(load, node->place, QN_ERROR_INVALID,
                        "the scene is in format %u, and this version of Quoin reads format %d",
                        (unsigned)version, FORMAT_VERSION);
}

// Most scenes nest nothing, and need not ask where they are.
static bool find_root(qn_resolver *resolver) {
    qn_load *load = resolver->load;
    const qn_scene_desc *desc = resolver->desc;
    if (resolver->root != NULL) {
        return true;
    }
    const char *path = desc->path != NULL ? desc->path : "";
    const char *root =
        desc->root != NULL ? desc->root : qn_path_beside(load, &load->scratch, path, ".");
    const char *top = root != NULL ? qn_path_absolute(load, path, QN_NOWHERE) : NULL;
    if (top != NULL && qn_dictionary_set(load, &resolver->by_path, top, resolver->files.items[0])) {
        resolver->root = qn_path_absolute(load, root, QN_NOWHERE);
    }
    return resolver->root != NULL;
}

static qn_scene_file *find_nested(qn_resolver *resolver, const qn_scene_file *outer,
                                  const qn_doc_node *from, size_t level) {
    qn_load *load = resolver->load;
    const char *name =
        qn_path_beside(load, &resolver->description->pool.memory, outer->name, from->as.text);
    if (name == NULL || !find_root(resolver)) {
        return NULL;
    }
    const char *absolute = qn_path_absolute(load, name, from->place);
    if (absolute == NULL) {
        return NULL;
    }
    if (!qn_path_is_under(absolute, resolver->root)) {
        qn_load_fail(load, from->place, QN_ERROR_INVALID,
                     "'%.100s' lies outside the scene root, %.200s", from->as.text, resolver->root);
        return NULL;
    }
    qn_scene_file *file = qn_dictionary_get(&resolver->by_path, absolute);
    if (file != NULL && file->open) {
        qn_load_fail(load, from->place, QN_ERROR_CYCLE, "'%.100s' would be nested in itself",
                     from->as.text);
        return NULL;
    }
    if (level + 1 + (file != NULL ? file->depth : 0) > QN_MAX_SCENE_NESTING) {
        qn_load_fail(load, from->place, QN_ERROR_LIMIT, "files may be nested at most %d deep",
                     QN_MAX_SCENE_NESTING);
        return NULL;
    }
    if (file == NULL) {
        file = read_file(resolver, name, absolute, &(qn_scene_desc){.path = name},
                         (qn_file_place){outer->name, from->place}, level + 1);
        load->name = outer->name;
    }
    return file != NULL && file->usable ? file : NULL;
}

static void nest(qn_resolver *resolver, qn_scene_file *outer, const qn_doc_node *from,
                 size_t level) {
    if (from->kind != QN_DOC_SCALAR || from->count == 0) {
        qn_doc_fail(resolver->load, from, "from", "the path of a file");
        return;
    }
    if (resolver->desc->forbid_nesting) {
        qn_load_fail(resolver->load, from->place, QN_ERROR_INVALID,
                     "cannot nest '%.100s': this load is not allowed to read other files",
                     from->as.text);
        return;
    }
    qn_scene_file *file = qn_dictionary_get(&outer->nested, from->as.text);
    if (file == NULL) {
        file = find_nested(resolver, outer, from, level);
    }
    if (file != NULL && qn_dictionary_set(resolver->load, &outer->nested, from->as.text, file)) {
        outer->entity_count += file->entity_count;
        outer->nested_values += file->own_values + file->nested_values;
        outer->depth = QN_MAX(outer->depth, file->depth + 1);
    }
}

// The document's depth bounds the recursion.
static void count_entities(qn_resolver *resolver, qn_scene_file *file, const qn_doc_node *map,
                           size_t level) {
    for (size_t i = 0; i < qn_doc_pairs(map); i++) {
        if (resolver->load->stopped) {
            return;
        }
        const qn_doc_node *body = qn_doc_value(map, i);
        const qn_doc_node *from = qn_doc_find(body, "from");
        if (from != NULL) {
            nest(resolver, file, from, level);
        }
        if (++file->entity_count > QN_MAX_SCENE_ENTITIES) {
            qn_load_fail(resolver->load, qn_doc_key(map, i)->place, QN_ERROR_LIMIT,
                         "a scene may have at most %d entities, with those of nested files",
                         QN_MAX_SCENE_ENTITIES);
        }
        if (from != NULL && file->nested_values > QN_MAX_SCENE_NESTED_VALUES) {
            qn_load_fail(resolver->load, from->place, QN_ERROR_LIMIT,
                         "nested files may stand for at most %d values in all",
                         QN_MAX_SCENE_NESTED_VALUES);
        }
        count_entities(resolver, file, qn_doc_find(body, "children"), level);
    }
}

static bool read_sections(qn_resolver *resolver, qn_scene_file *file, const qn_doc_node *root) {
    qn_load *load = resolver->load;
    // Another version's keys would only add noise.
    if (!qn_doc_expect_map(load, root, "a scene") ||
        !check_version(load, qn_doc_find(root, section_names[SECTION_VERSION]))) {
        return false;
    }
    const qn_doc_node *sections[SECTION_COUNT];
    qn_doc_options(load, root, "section", section_names, sections);
    for (size_t i = SECTION_TYPES; i < SECTION_COUNT; i++) {
        if (sections[i] != NULL) {
            qn_doc_expect_map(load, sections[i], section_names[i]);
        }
    }
    qn_catalog_read(&file->catalog, sections[SECTION_TYPES], sections[SECTION_RELATIONS]);
    file->resources = sections[SECTION_RESOURCES];
    file->entities = sections[SECTION_ENTITIES];
    return true;
}

static bool borrow_nodes(qn_load *load, qn_scene_file *file, qn_cached_file *cached) {
    file->cached = cached;
    file->checked_types = QN_SCRATCH(load, const qn_catalog_entry *, cached->types.count);
    if (file->checked_types == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < cached->types.count; i++) {
        file->checked_types[i] = NULL;
    }
    return true;
}

// Takes the tree from the cache: whole, or with its edited part parsed anew. False if neither can
// be done.
static bool find_cached_tree(qn_resolver *resolver, qn_scene_file *file, const qn_source *source) {
    qn_load *load = resolver->load;
    const qn_cache_session *cache = resolver->cache;
    qn_cached_file *same = cache->misfit ? NULL : qn_cache_find(cache, file->content.identity);
    if (same != NULL) {
        file->root = same->root;
        file->unchanged = true;
        return borrow_nodes(load, file, same);
    }
    if (!qn_text_profile_make(load, source, &file->profile) || cache->misfit) {
        return false;
    }
    qn_cached_file *former = qn_cache_find_former(cache, file->name);
    return former != NULL && qn_reparse(load, former, source, &file->profile, &file->root) &&
           borrow_nodes(load, file, former);
}

static bool find_tree(qn_resolver *resolver, qn_scene_file *file, qn_source *source) {
    if (resolver->cache == NULL) {
        file->content.hash = qn_source_content_hash(source);
        if (resolver->hooks.parse != NULL) {
            file->is_model = qn_gltf_detect(file->name, source);
            return resolver->hooks.parse(resolver->hooks.context, file->name, source, &file->root);
        }
        return qn_document_parse(resolver->load, source, &file->root, NULL);
    }
    file->content = qn_cache_identify(resolver->cache, source);
    file->is_model = qn_gltf_detect(file->name, source);
    if (!file->is_model && find_cached_tree(resolver, file, source)) {
        return true;
    }
    return !resolver->load->stopped && qn_document_parse(resolver->load, source, &file->root, NULL);
}

static bool parse(qn_resolver *resolver, qn_scene_file *file, const qn_scene_desc *origin,
                  qn_file_place asker) {
    qn_load *load = resolver->load;
    qn_kept_file *kept = QN_APPEND(load, &resolver->description->files);
    if (kept == NULL) {
        return false;
    }
    *kept = (qn_kept_file){file->name, 0};
    qn_source source;
    const qn_resolve_hooks *hooks = &resolver->hooks;
    const qn_place place = qn_load_enter_file(load, asker);
    bool parsed =
        hooks->substitute != NULL && hooks->substitute(hooks->context, file->name, &source);
    parsed = parsed || qn_source_open(load, origin, place, &source);
    resolver->bytes += source.length;
    if (parsed && resolver->bytes > QN_MAX_SCENE_BYTES) {
        parsed = qn_load_fail(load, asker.place, QN_ERROR_LIMIT,
                              "a scene's files may be at most %d MiB together",
                              QN_MAX_SCENE_BYTES >> 20);
    }
    load->name = file->name;
    if (parsed) {
        parsed = find_tree(resolver, file, &source);
        kept->hash = file->content.hash;
    }
    qn_source_free(load->world, &source);
    return parsed;
}

// `asker` is where to report a file that cannot be read.
static qn_scene_file *read_file(qn_resolver *resolver, const char *name, const char *absolute,
                                const qn_scene_desc *origin, qn_file_place asker, size_t level) {
    qn_load *load = resolver->load;
    qn_scene_file *file = QN_SCRATCH(load, qn_scene_file, 1);
    if (file == NULL) {
        return NULL;
    }
    if (absolute != NULL && !qn_dictionary_set(load, &resolver->by_path, absolute, file)) {
        return NULL;
    }
    if (!qn_load_push(load, &resolver->files, file)) {
        return NULL;
    }
    *file = (qn_scene_file){.name = name,
                            .open = true,
                            .catalog = {.load = load,
                                        .pool = &resolver->description->pool,
                                        .shared = &resolver->types}};
    file->usable =
        parse(resolver, file, origin, asker) && read_sections(resolver, file, &file->root);
    count_entities(resolver, file, file->entities, level);
    if (file->unchanged && file->cached->value_count > 0) {
        file->own_values = file->cached->value_count;
    } else if (level > 0) {
        file->own_values = qn_doc_weight(file->entities) + qn_doc_weight(file->resources);
    }
    file->open = false;
    return file;
}

qn_scene_file *qn_files_read(qn_resolver *resolver) {
    const char *name = resolver->load->top_name;
    qn_scene_file *top =
        read_file(resolver, name, NULL, resolver->desc, (qn_file_place){name, QN_NOWHERE}, 0);
    return top != NULL && top->usable ? top : NULL;
}
