#include "scene/write/state.h"
#include "scene/record/last_save.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_PATH = 200
};

bool qn_write_back_note(qn_write_back *w, qn_map *map, uint64_t key, uint32_t value) {
    if (!qn_load_allocated(w->load, qn_map_reserve(w->load->heap, map, (size_t)map->count + 1))) {
        return false;
    }
    qn_map_put(map, key, value);
    return true;
}

uint32_t qn_write_back_add(qn_write_back *w, qn_entity entity) {
    const uint32_t index = w->entities.count;
    const qn_scene_entity added = {.entity = entity != 0 ? entity : qn_placeholder(index),
                                   .recorded = QN_NO_INDEX,
                                   .read = QN_NO_INDEX,
                                   .written = QN_NO_INDEX,
                                   .parent = QN_NO_INDEX,
                                   .holder = QN_NO_INDEX};
    if (!qn_load_push(w->load, &w->entities, added) ||
        !qn_write_back_note(w, &w->by_handle, added.entity, index)) {
        return QN_NO_INDEX;
    }
    return index;
}

bool qn_is_written(const qn_component_info *info) {
    return !info->is.transient && !qn_is_library_component(info->component);
}

static bool list_components(qn_write_back *w) {
    w->name = qn_component_get_info(w->world, QN_ID(Name));
    w->child_of = qn_component_get_info(w->world, QN_ID(ChildOf));
    w->component_capacity = qn_world_get_stats(w->world).components;
    w->components = QN_SCRATCH(w->load, qn_component, w->component_capacity);
    for (size_t i = 0; i < w->component_capacity; i++) {
        const qn_component_info *info = qn_component_at(w->world, i);
        if (info->is.relation && info != w->child_of && qn_is_written(info)) {
            qn_load_push(w->load, &w->relations, info);
        }
    }
    return !w->load->stopped;
}

static bool list_recorded(qn_write_back *w) {
    const uint32_t count = qn_version_count(&w->recorded);
    if (!qn_load_reserve(w->load, &w->entities, count) ||
        !qn_load_allocated(w->load, qn_map_reserve(w->load->heap, &w->by_handle, count))) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        const qn_key *key = qn_keys_at(&w->recorded.record->keys, i);
        // Only a damaged record has a placeholder, which would pass for another entity's.
        const bool has_handle = !key->unborn && !qn_is_placeholder(key->entity);
        qn_write_back_add(w, has_handle ? key->entity : 0);
        qn_scene_entity *entity = qn_entity_at(w, i);
        entity->base = &w->recorded;
        entity->recorded = i;
        entity->key = qn_keys_text(&w->recorded.record->keys, key->key);
        w->recorded.handles[i] = entity->entity;
    }
    return true;
}

bool qn_write_back_open(qn_write_back *w, qn_load *load, qn_scene scene,
                        const qn_write_back_desc *desc) {
    qn_world *world = load->world;
    *w = (qn_write_back){.load = load, .world = world, .scene = scene};
    if (desc != NULL) {
        w->desc = *desc;
    }
    const qn_record *record = qn_scene_record(world, scene);
    if (!qn_record_is_sound(record)) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID, "the scene's record is damaged");
    }
    // A save may have put the host into the file, which then says all there is about parents.
    qn_entity host = qn_record_host(world, scene);
    if (host != 0 &&
        (qn_record_lists(record, host) || qn_last_save_lists(world, scene, record, host))) {
        host = 0;
    }
    w->source = qn_record_complete_desc((qn_scene_desc){0}, record, host);
    w->top = (qn_scene_entity){.entity = host, .read = QN_NO_INDEX, .written = QN_NO_INDEX};
    w->recorded = (qn_version){.load = load, .pool = &w->pool, .record = record, .host = host};
    for (size_t i = 0; i < w->desc.entity_count; i++) {
        qn_write_back_note(w, &w->chosen, w->desc.entities[i], 0);
    }
    return list_components(w) && qn_version_open(&w->recorded) && list_recorded(w);
}

void qn_write_back_free(qn_write_back *w) {
    const qn_heap *heap = w->load->heap;
    void *const blocks[] = {w->relations.items,   w->entities.items,    w->new_resources.items,
                            w->changes.items,     w->references.items,  w->entries.items,
                            w->listings[0].items, w->listings[1].items, w->bytes.items,
                            w->bodies.items,      w->new_types.items,   w->short_fields.items};
    for (size_t i = 0; i < QN_COUNT_OF(blocks); i++) {
        qn_heap_free(heap, blocks[i]);
    }
    qn_map *const maps[] = {&w->by_handle, &w->chosen, &w->changed, &w->entry_by_place,
                            &w->positions};
    for (size_t i = 0; i < QN_COUNT_OF(maps); i++) {
        qn_map_free(heap, maps[i]);
    }
    qn_dictionary_free(heap, &w->key_counts);
    qn_dictionary_free(heap, &w->lost_types);
    qn_files_free(w->world, &w->files);
}

const char *qn_binding_name(const qn_write_back *w, qn_entity entity) {
    const qn_record *record = w->recorded.record;
    for (uint32_t i = 0; i < record->bindings.count; i++) {
        if (record->bindings.items[i].entity == entity) {
            return record->bindings.items[i].name;
        }
    }
    return NULL;
}

qn_typed qn_live_value(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    const qn_entity entity = index != QN_NO_INDEX
                                 ? qn_entity_at(w, index)->entity
                                 : qn_resource_entity_id(w->world, info->component);
    if (!qn_alive(w->world, entity) || !qn_has_id(w->world, entity, info->component)) {
        return (qn_typed){0};
    }
    if (info->type->size == 0) {
        return (qn_typed){info->type, info->type->defaults};
    }
    return (qn_typed){info->type, qn_get_id(w->world, entity, info->component, info->type->size)};
}

qn_counterpart qn_as_recorded(qn_write_back *w, uint32_t index) {
    if (index == QN_NO_INDEX) {
        return (qn_counterpart){&w->recorded, QN_NO_INDEX};
    }
    return (qn_counterpart){qn_entity_at(w, index)->base, qn_entity_at(w, index)->recorded};
}

qn_counterpart qn_as_read(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    if (entity->is_part) {
        return qn_as_recorded(w, index);
    }
    const bool was_read = index == QN_NO_INDEX || entity->read != QN_NO_INDEX;
    return (qn_counterpart){was_read ? &w->read.version : NULL, entity->read};
}

uint32_t qn_counterpart_find(qn_counterpart counterpart, const qn_component_info *info) {
    if (counterpart.version == NULL) {
        return QN_NO_INDEX;
    }
    return qn_version_find(counterpart.version, counterpart.index, info);
}

qn_typed qn_counterpart_value(qn_counterpart counterpart, const qn_component_info *info) {
    return qn_version_value(counterpart.version, qn_counterpart_find(counterpart, info));
}

bool qn_counterpart_links(qn_counterpart counterpart, const qn_component_info *relation,
                          qn_link_listing *listing) {
    listing->count = 0;
    return counterpart.version == NULL ||
           qn_version_list_links(counterpart.version, counterpart.index, relation, listing);
}

bool qn_write_back_fail(qn_write_back *w, uint32_t index, const char *subject, qn_status status,
                        const char *format, ...) {
    char message[QN_MAX_ERROR_TEXT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const qn_scene_entity *entity = qn_entity_at(w, index);
    const bool is_host = index == QN_NO_INDEX && subject != NULL && strcmp(subject, "ChildOf") == 0;
    char name[LONGEST_PATH];
    (void)snprintf(name, sizeof name, "%s", is_host ? "entities" : "resources");
    if (index != QN_NO_INDEX && qn_alive(w->world, entity->entity)) {
        qn_path(w->world, entity->entity, name, sizeof name);
    } else if (index != QN_NO_INDEX) {
        (void)snprintf(name, sizeof name, "%s", entity->key != NULL ? entity->key : "an entity");
    }
    qn_place place = QN_NOWHERE;
    if (entity->read != QN_NO_INDEX) {
        const qn_file_place where = w->read.description.entity_places.items[entity->read];
        place = where.place.line > 0 ? qn_load_enter_file(w->load, where) : QN_NOWHERE;
    }
    qn_load_fail(w->load, place, status, "%s: %s%s%s", name, subject != NULL ? subject : "",
                 subject != NULL ? ": " : "", message);
    w->load->name = w->load->top_name;
    return false;
}
