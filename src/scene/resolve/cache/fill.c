// The limit on a document's depth bounds each recursion here.
#include "scene/resolve/cache/fill.h"
#include "scene/resolve/cache/values.h"

// A component that the file names.
typedef struct named_component {
    const char *name; // the cached file's copy, which all its keys share
    const qn_catalog_entry *entry;
    uint32_t cached_type; // QN_NO_INDEX until a value of it is cached
} named_component;

typedef struct tree_copier {
    qn_resolver *resolver;
    qn_load *load;
    const qn_scene_file *file;
    qn_cached_file *made;
    uint32_t next_layer;      // in the file's first use
    qn_dictionary components; // to named_component
} tree_copier;

// Gives `to` items of its own, which are yet to be filled.
static bool take_items(tree_copier *work, const qn_doc_node *from, qn_doc_node *to) {
    *to = *from;
    to->as.items = qn_load_take(work->load, &work->made->memory,
                                qn_doc_item_count(from) * sizeof *to, _Alignof(qn_doc_node));
    return to->as.items != NULL;
}

static bool copy_node(tree_copier *work, const qn_doc_node *from, qn_doc_node *to) {
    if (qn_doc_has_text(from)) {
        *to = *from;
        to->as.text =
            qn_load_copy_text(work->load, &work->made->memory, from->as.text, from->count);
        return to->as.text != NULL;
    }
    if (!take_items(work, from, to)) {
        return false;
    }
    for (size_t i = 0; i < qn_doc_item_count(from); i++) {
        if (!copy_node(work, &from->as.items[i], &to->as.items[i])) {
            return false;
        }
    }
    return true;
}

// Null on failure. Its entry is null for a key that is no component, such as `id`.
static named_component *find_component(tree_copier *work, const qn_doc_node *key) {
    named_component *found = qn_dictionary_get(&work->components, key->as.text);
    if (found != NULL) {
        return found;
    }
    const char *name = qn_load_copy_text(work->load, &work->made->memory, key->as.text, key->count);
    found = QN_SCRATCH(work->load, named_component, 1);
    if (name == NULL || found == NULL ||
        !qn_dictionary_set(work->load, &work->components, name, found)) {
        return NULL;
    }
    *found =
        (named_component){name, qn_dictionary_get(&work->file->catalog.by_name, name), QN_NO_INDEX};
    return found;
}

static bool add_type(tree_copier *work, named_component *component) {
    qn_cached_type *type = QN_APPEND(work->load, &work->made->types);
    if (type == NULL) {
        return false;
    }
    type->written = qn_type_create(work->load->world, component->entry->written);
    type->actual = qn_type_create(work->load->world, component->entry->actual);
    if (type->written == NULL || type->actual == NULL) {
        return qn_load_fail_memory(work->load);
    }
    component->cached_type = work->made->types.count - 1;
    return true;
}

// The entity's value of a component, if that is worth caching and comes from one node alone.
static const void *find_lone_value(const tree_copier *work, uint32_t entity,
                                   const qn_catalog_entry *entry) {
    if (entry == NULL || !qn_is_cacheable(entry)) {
        return NULL;
    }
    const qn_description *description = work->resolver->description;
    const qn_range range = qn_values_of(&description->keys, description->first_resource, entity);
    for (uint32_t i = range.first; i < range.end; i++) {
        const qn_described_value *value = &description->values.items[i];
        if (value->type == entry->index) {
            return value->overridden ? NULL : value->data;
        }
    }
    return NULL;
}

// Each of `from` and `to` is a key with its value after it.
static bool copy_component(tree_copier *work, uint32_t entity, const qn_doc_node *from,
                           qn_doc_node *to) {
    named_component *component = find_component(work, &from[0]);
    if (component == NULL) {
        return false;
    }
    to[0] = from[0];
    to[0].as.text = component->name;
    const void *value = from[1].kind == QN_DOC_VALUE
                            ? from[1].as.value
                            : find_lone_value(work, entity, component->entry);
    const size_t weight = value != NULL ? qn_doc_weight(&from[1]) : 0;
    if (value == NULL || weight > UINT16_MAX) {
        return copy_node(work, &from[1], &to[1]);
    }
    if (component->cached_type == QN_NO_INDEX && !add_type(work, component)) {
        return false;
    }
    const qn_type *type = component->entry->actual;
    void *copy = qn_load_take(work->load, &work->made->memory, type->size, type->align);
    if (copy == NULL) {
        return false;
    }
    to[1] = (qn_doc_node){.as.value = memcpy(copy, value, type->size),
                          .place = from[1].place,
                          .cached = {(uint16_t)component->cached_type, (uint16_t)weight},
                          .kind = QN_DOC_VALUE};
    return true;
}

// The layers of a scope are in the order of its file, with those of nested files between them.
static uint32_t next_entity(tree_copier *work, const qn_doc_node *body) {
    const qn_layer *layer = NULL;
    do {
        layer = qn_layer_at(work->resolver, work->next_layer++);
    } while (layer->scope != work->file->first_use);
    assert(layer->body == body);
    (void)body;
    return layer->entity;
}

static bool copy_entities(tree_copier *work, const qn_doc_node *from, qn_doc_node *to);

static bool copy_entity(tree_copier *work, const qn_doc_node *from, qn_doc_node *to) {
    const uint32_t entity = next_entity(work, from);
    if (from->kind != QN_DOC_MAP) {
        return copy_node(work, from, to);
    }
    if (!take_items(work, from, to)) {
        return false;
    }
    const qn_doc_node *children = qn_doc_find(from, "children");
    for (size_t i = 0; i < qn_doc_item_count(from); i += 2) {
        const qn_doc_node *pair = &from->as.items[i];
        qn_doc_node *copy = &to->as.items[i];
        bool copied = false;
        if (&pair[1] == children) {
            copied = copy_node(work, pair, copy) && copy_entities(work, children, &copy[1]);
        } else {
            copied = copy_component(work, entity, pair, copy);
        }
        if (!copied) {
            return false;
        }
    }
    return true;
}

static bool copy_entities(tree_copier *work, const qn_doc_node *from, qn_doc_node *to) {
    if (from->kind != QN_DOC_MAP) {
        return copy_node(work, from, to);
    }
    if (!take_items(work, from, to)) {
        return false;
    }
    for (size_t i = 0; i < qn_doc_item_count(from); i += 2) {
        if (!copy_node(work, &from->as.items[i], &to->as.items[i]) ||
            !copy_entity(work, &from->as.items[i + 1], &to->as.items[i + 1])) {
            return false;
        }
    }
    return true;
}

static bool copy_sections(tree_copier *work, const qn_doc_node *from, qn_doc_node *to) {
    if (from->kind != QN_DOC_MAP) {
        return copy_node(work, from, to);
    }
    if (!take_items(work, from, to)) {
        return false;
    }
    // Nothing reads this section, so aliases could make it far larger than the scene.
    const qn_doc_node *schema = qn_doc_find(from, "$schema");
    for (size_t i = 0; i < qn_doc_item_count(from); i += 2) {
        const qn_doc_node *section = &from->as.items[i + 1];
        qn_doc_node *copy = &to->as.items[i + 1];
        bool copied = copy_node(work, section - 1, copy - 1);
        if (section == schema) {
            *copy = (qn_doc_node){.as.text = "", .place = section->place, .kind = QN_DOC_NULL};
        } else if (section == work->file->entities) {
            copied = copied && copy_entities(work, section, copy);
        } else {
            copied = copied && copy_node(work, section, copy);
        }
        if (!copied) {
            return false;
        }
    }
    return true;
}

static bool copy_profile(tree_copier *work) {
    const qn_text_profile *profile = &work->file->profile;
    if (profile->block_count == 0) {
        return true;
    }
    const size_t size = 2 * sizeof *profile->hashes * profile->block_count;
    uint64_t *hashes = qn_load_take(work->load, &work->made->memory, size, _Alignof(uint64_t));
    if (hashes == NULL) {
        return false;
    }
    work->made->profile = *profile;
    work->made->profile.hashes = memcpy(hashes, profile->hashes, size);
    return true;
}

static bool cache_file(qn_resolver *resolver, const qn_scene_file *file) {
    qn_load *load = resolver->load;
    if (file->unchanged) {
        return qn_cache_add(load, resolver->cache, file->cached);
    }
    // A model's tree depends on the world's types as well as on its bytes.
    if (file->is_model) {
        return true;
    }
    // A node could not number its type.
    if (file->catalog.by_name.entries.count > UINT16_MAX) {
        return true;
    }
    tree_copier work = {.resolver = resolver,
                        .load = load,
                        .file = file,
                        .made = qn_cache_add_new(load, resolver->cache, file->name, file->content),
                        .next_layer = file->first_use->layers.first};
    if (work.made == NULL) {
        return false;
    }
    work.made->value_count = file->own_values;
    bool copied = copy_profile(&work) && copy_sections(&work, &file->root, &work.made->root);
    qn_dictionary_free(load->heap, &work.components);
    return copied;
}

void qn_cache_fill(qn_resolver *resolver) {
    if (resolver->files.count == 1 && resolver->bytes < QN_LEAST_CACHED_BYTES) {
        return;
    }
    for (size_t i = 0; i < resolver->files.count; i++) {
        if (!cache_file(resolver, resolver->files.items[i])) {
            return;
        }
    }
}
