#include "scene/resolve/resolve.h"
#include "scene/resolve/cache/fill.h"
#include "scene/resolve/entities.h"
#include "scene/resolve/files.h"
#include "scene/resolve/layers.h"
#include "scene/resolve/symmetry.h"

// A type stays the scene's while the files leave it out, as it may come back with other fields.
static void keep_former_types(qn_resolver *resolver, qn_catalog *top) {
    const qn_record *previous = resolver->types.previous;
    if (previous == NULL) {
        return;
    }
    for (uint32_t i = 0; i < previous->types.count; i++) {
        if (previous->types.items[i].defined) {
            qn_catalog_find_registered(top, previous->types.items[i].name);
        }
    }
}

static bool is_defined(const qn_catalog *top, const qn_catalog_entry *entry) {
    if (entry->fields == NULL) {
        return qn_catalog_may_define(top, entry->registered);
    }
    return entry->defines || qn_type_same_layout(entry->written, entry->actual);
}

// A broken type is listed too, without its type, since indexes have been handed out.
static void list_types(qn_resolver *resolver, const qn_catalog *top) {
    qn_description *description = resolver->description;
    for (size_t i = 0; i < resolver->types.entries.count; i++) {
        const qn_catalog_entry *entry = resolver->types.entries.items[i];
        assert(entry->index == i);
        const bool ready = entry->state == QN_CATALOG_READY;
        const qn_described_type type = {.type = entry->actual,
                                        .component.id = entry->component.id,
                                        .is = entry->is,
                                        .where = entry->where,
                                        .is_new = ready && entry->registered == NULL,
                                        .defined = ready && is_defined(top, entry)};
        qn_load_push(resolver->load, &description->types, type);
    }
    for (size_t i = 0; i < resolver->types.built.count; i++) {
        const qn_catalog_entry *entry = resolver->types.built.items[i];
        if (entry->registered != NULL && entry->state == QN_CATALOG_READY) {
            qn_load_push(resolver->load, &description->redefined, entry->index);
        }
    }
}

static void resolve(qn_resolver *resolver) {
    qn_scene_file *top = qn_files_read(resolver);
    if (top == NULL || resolver->load->stopped) {
        return;
    }
    qn_layers_gather(resolver, top);
    if (!qn_resolve_entities(resolver, &top->catalog)) {
        return;
    }
    // The types come last, since reading a value may bring in one that only the world declares.
    keep_former_types(resolver, &top->catalog);
    list_types(resolver, &top->catalog);
    if (resolver->cache != NULL && !qn_load_failed(resolver->load)) {
        qn_cache_fill(resolver);
    }
    if (!qn_load_failed(resolver->load)) {
        qn_resolve_symmetry(resolver->load, resolver->description);
    }
}

static void free_resolver(const qn_world *world, qn_resolver *resolver) {
    for (size_t i = 0; i < resolver->files.count; i++) {
        qn_scene_file *file = resolver->files.items[i];
        qn_catalog_free(&file->catalog);
        qn_dictionary_free(qn_world_heap(world), &file->nested);
    }
    for (size_t i = 0; i < resolver->scopes.count; i++) {
        qn_dictionary_free(qn_world_heap(world), &resolver->scopes.items[i]->bare);
    }
    qn_type_table_free(world, &resolver->types);
    qn_heap_free(qn_world_heap(world), resolver->files.items);
    qn_heap_free(qn_world_heap(world), resolver->scopes.items);
    qn_heap_free(qn_world_heap(world), resolver->layers.items);
    qn_heap_free(qn_world_heap(world), resolver->trees.items);
    qn_dictionary_free(qn_world_heap(world), &resolver->by_path);
    qn_dictionary_free(qn_world_heap(world), &resolver->ids);
    qn_dictionary_free(qn_world_heap(world), &resolver->steps);
    qn_dictionary_free(qn_world_heap(world), &resolver->bindings);
}

// Takes a resolver that is yet to be used.
static void resolve_once(qn_resolver resolver) {
    resolve(&resolver);
    if (resolver.hooks.on_resolved != NULL && !qn_load_failed(resolver.load)) {
        resolver.load->name = resolver.load->top_name;
        resolver.hooks.on_resolved(resolver.hooks.context, &resolver);
    }
    free_resolver(resolver.load->world, &resolver);
    resolver.load->name = resolver.load->top_name;
}

bool qn_description_read(qn_load *load, const qn_scene_desc *desc, const qn_record *previous,
                         qn_cache_session *cache, qn_description *description) {
    return qn_description_read_with(load, desc, previous, cache, (qn_resolve_hooks){0},
                                    description);
}

bool qn_description_read_with(qn_load *load, const qn_scene_desc *desc, const qn_record *previous,
                              qn_cache_session *cache, qn_resolve_hooks hooks,
                              qn_description *description) {
    const qn_resolver resolver = {
        .load = load,
        .description = description,
        .desc = desc,
        .cache = cache,
        .hooks = hooks,
        .types = {.previous = previous, .top_is_text = desc->text != NULL}};
    resolve_once(resolver);
    if (cache != NULL && cache->misfit && !load->out_of_memory) {
        qn_load_restart(load);
        qn_description_free(load->world, description);
        resolve_once(resolver);
    }
    return description->types.count > 0 && !load->stopped;
}
