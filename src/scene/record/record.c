#include "scene/record/record.h"

#include "scene/record/adoption.h"
#include "sdk/origin.h"

typedef qn_record QuoinScene;

QN_REFLECT(qn_key, (qn_entity, entity), (uint32_t, parent), (uint32_t, key), (uint32_t, id),
           (uint32_t, was), (uint32_t, namesake), (uint32_t, first_value), (bool, unborn));
QN_REFLECT(qn_keys, (qn_key, entries, QN_LIST), (uint8_t, text, QN_LIST),
           (uint32_t, by_key, QN_LIST), (uint32_t, by_parent, QN_LIST));
QN_REFLECT(qn_kept_file, (qn_string, path), (uint64_t, hash));
QN_REFLECT(qn_kept_binding, (qn_string, name), (qn_entity, entity));
QN_REFLECT(qn_kept_type, (qn_string, name), (uint32_t, schema), (bool, defined));
QN_REFLECT(qn_kept_value, (uint32_t, type), (uint32_t, data));
QN_REFLECT(qn_kept_link, (uint32_t, source), (uint32_t, target), (qn_kept_value, value));
QN_REFLECT(QuoinScene, (qn_string, path), (qn_string, root), (bool, from_file),
           (bool, allow_unbound), (qn_kept_file, files, QN_LIST), (qn_keys, keys),
           (qn_kept_binding, bindings, QN_LIST), (qn_kept_type, types, QN_LIST),
           (qn_kept_value, values, QN_LIST), (uint32_t, first_resource),
           (qn_kept_link, links, QN_LIST), (uint8_t, data, QN_LIST));
QN_TAG(QuoinSceneOf);

// For the components of instance.h, which builds on this file.
static qn_component named(const char *name) {
    return qn_component_id(name, strlen(name));
}

bool qn_is_library_component(qn_component component) {
    if (component.id == QN_ID(QuoinAdoptedBy).id) {
        return true;
    }
    return component.id == QN_ID(QuoinScene).id || component.id == QN_ID(QuoinSceneOf).id ||
           component.id == QN_ID(QuoinOrigin).id || component.id == QN_ID(IsResource).id ||
           component.id == named("QuoinPrefab").id || component.id == named("QuoinInstance").id;
}

const qn_type *qn_record_type(void) {
    return QN_TYPE(QuoinScene);
}

qn_component qn_record_component(void) {
    return QN_ID(QuoinScene);
}

static bool is_registered(const qn_world *world, qn_component component) {
    return qn_component_get_info(world, component) != NULL;
}

const qn_record *qn_scene_record(const qn_world *world, qn_scene scene) {
    if (!is_registered(world, QN_ID(QuoinScene)) || !qn_has(world, scene.record, QuoinScene)) {
        qn_fail(world, QN_ERROR_DEAD, "the scene is null, unloaded, or has gone with its host");
        return NULL;
    }
    return qn_get(world, scene.record, QuoinScene);
}

qn_entity qn_record_host(const qn_world *world, qn_scene scene) {
    return is_registered(world, QN_ID(QuoinSceneOf)) ? qn_target(world, scene.record, QuoinSceneOf)
                                                     : 0;
}

qn_record *qn_scene_record_mut(qn_world *world, qn_scene scene) {
    return qn_get_mut(world, scene.record, QuoinScene);
}

const qn_type *qn_record_registered_type(const qn_world *world) {
    return qn_component_get_info(world, QN_ID(QuoinScene))->type;
}

bool qn_record_lists(const qn_record *record, qn_entity entity) {
    for (uint32_t i = 0; i < record->keys.entries.count; i++) {
        if (qn_keys_at(&record->keys, i)->entity == entity) {
            return true;
        }
    }
    return false;
}

static bool is_index(uint32_t index, size_t count) {
    return index < count || index == QN_NO_INDEX;
}

static bool table_is_sound(const qn_index_list *table, size_t entry_count) {
    const uint32_t *slots = table->items;
    bool has_gap = false;
    for (size_t i = 0; i < table->count; i++) {
        has_gap |= slots[i] == QN_NO_INDEX;
        if (!is_index(slots[i], entry_count)) {
            return false;
        }
    }
    return has_gap && (table->count & (table->count - 1)) == 0;
}

static bool keys_are_sound(const qn_keys *keys, uint32_t value_count) {
    const size_t length = keys->text.count;
    if (length > 0 && keys->text.items[length - 1] != '\0') {
        return false;
    }
    if (!table_is_sound(&keys->by_key, keys->entries.count) ||
        !table_is_sound(&keys->by_parent, keys->entries.count)) {
        return false;
    }
    // Backwards, since an entity's values end where those of the next one begin.
    uint32_t values_end = value_count;
    for (uint32_t i = keys->entries.count; i-- > 0;) {
        const qn_key *key = qn_keys_at(keys, i);
        bool texts_are_sound =
            key->key < length && is_index(key->id, length) && is_index(key->was, length);
        if (!texts_are_sound || !is_index(key->parent, i) ||
            !is_index(key->namesake, keys->entries.count) || key->first_value > values_end) {
            return false;
        }
        values_end = key->first_value;
    }
    return true;
}

static bool value_is_sound(const qn_record *record, qn_kept_value value) {
    return value.type < record->types.count && is_index(value.data, (size_t)record->data.count + 1);
}

static bool link_is_sound(const qn_record *record, const qn_kept_link *link) {
    const size_t target_count = (size_t)record->keys.entries.count + record->bindings.count;
    return link->source < record->keys.entries.count && value_is_sound(record, link->value) &&
           (link->target < target_count || link->target == QN_TARGET_HOST);
}

bool qn_record_is_sound(const qn_record *record) {
    if (record->first_resource > record->values.count || record->files.count == 0 ||
        !keys_are_sound(&record->keys, record->first_resource)) {
        return false;
    }
    for (size_t i = 0; i < record->types.count; i++) {
        if (record->types.items[i].schema >= record->data.count) {
            return false;
        }
    }
    for (size_t i = 0; i < record->values.count; i++) {
        if (!value_is_sound(record, record->values.items[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < record->links.count; i++) {
        if (!link_is_sound(record, &record->links.items[i])) {
            return false;
        }
    }
    return true;
}

bool qn_record_has_schema(qn_load *load, const qn_record *record, uint32_t schema,
                          const qn_type *type) {
    const qn_bytes recorded = qn_record_bytes(record, schema);
    const size_t length = qn_type_encode(type, NULL, 0);
    if (length > recorded.length) {
        return false;
    }
    char *bytes = QN_SCRATCH(load, char, length);
    return bytes != NULL && qn_type_encode(type, bytes, length) == length &&
           memcmp(bytes, recorded.data, length) == 0;
}

qn_scene_desc qn_record_complete_desc(qn_scene_desc desc, const qn_record *previous,
                                      qn_entity host) {
    if (desc.path == NULL && previous->path[0] != '\0') {
        desc.path = previous->path;
    }
    if (desc.root == NULL && previous->root[0] != '\0') {
        desc.root = previous->root;
    }
    desc.allow_unbound |= previous->allow_unbound;
    desc.under = host;
    return desc;
}

static bool set_record(qn_edit *edit, qn_entity entity, const qn_record *record) {
    qn_value value = {QN_ID(QuoinScene), sizeof *record, record};
    return qn_edit_entity(edit, entity, &value, 1, NULL, 0) == QN_OK;
}

bool qn_record_register(qn_world *world, qn_edit *edit) {
    qn_component_desc component = {.type = QN_TYPE(QuoinScene), .is.hides = true};
    return is_registered(world, QN_ID(QuoinScene)) || qn_edit_register(edit, &component) != NULL;
}

qn_entity qn_record_spawn(qn_world *world, qn_edit *edit, const qn_record *record, qn_entity host) {
    if (!qn_record_register(world, edit)) {
        return 0;
    }
    qn_entity entity = qn_edit_spawn(edit);
    if (entity == 0 || !set_record(edit, entity, record)) {
        return 0;
    }
    if (host == 0) {
        return entity;
    }
    qn_component_desc relation = {.type = QN_TYPE(QuoinSceneOf),
                                  .is = {.relation = true, .owned = true}};
    if (!is_registered(world, QN_ID(QuoinSceneOf)) && qn_edit_register(edit, &relation) == NULL) {
        return 0;
    }
    return qn_edit_link(edit, entity, QN(QuoinSceneOf), host) == QN_OK ? entity : 0;
}

bool qn_record_update(qn_world *world, qn_edit *edit, qn_scene scene, const qn_record *record) {
    return qn_value_equal(qn_record_registered_type(world), qn_get(world, scene.record, QuoinScene),
                          record) ||
           set_record(edit, scene.record, record);
}

bool qn_despawn_hosted_scenes(qn_world *world, qn_edit *edit, qn_entity host, qn_scene spared) {
    while (is_registered(world, QN_ID(QuoinSceneOf))) {
        // The edit cuts each link at once, so the next is the first again.
        qn_walk hosted = qn_sources(world, host, QuoinSceneOf);
        bool found = qn_walk_next(&hosted);
        if (found && hosted.entity == spared.record) {
            found = qn_walk_next(&hosted);
        }
        if (!found) {
            break;
        }
        if (qn_edit_despawn(edit, hosted.entity) != QN_OK) {
            return false;
        }
    }
    return true;
}

static int compare_slots(const void *a, const void *b, void *context) {
    (void)context;
    uint32_t x = qn_entity_slot(((const qn_scene *)a)->record);
    uint32_t y = qn_entity_slot(((const qn_scene *)b)->record);
    return (x > y) - (x < y);
}

static bool sort_by_slot(qn_world *world, qn_scene *scenes, size_t count) {
    if (count < 2) {
        return true;
    }
    qn_scene *scratch = qn_memory_resize(world, NULL, count * sizeof *scenes);
    if (scratch == NULL) {
        return false;
    }
    const qn_sorter sorter = {.size = sizeof *scenes, .compare = compare_slots, .scratch = scratch};
    qn_sort(&sorter, scenes, count);
    qn_heap_free(qn_world_heap(world), scratch);
    return true;
}

static qn_query *query_records(qn_world *world, bool prefabs_too) {
    const char *text = "Entity, QuoinScene allow(Disabled)";
    if (!prefabs_too && is_registered(world, named("QuoinPrefab"))) {
        text = "Entity, QuoinScene !QuoinPrefab allow(Disabled)";
    }
    return qn_query_create(world, &(qn_query_desc){.text = text});
}

bool qn_list_scenes(qn_load *load, qn_scene_list *scenes) {
    if (!is_registered(load->world, QN_ID(QuoinScene))) {
        return true;
    }
    qn_query *records = query_records(load->world, false);
    if (records == NULL) {
        return qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    qn_iter it = qn_query_iter(records);
    while (qn_next(&it)) {
        for (size_t i = 0; i < it.count; i++) {
            qn_load_push(load, scenes, (qn_scene){it.entities[i]});
        }
    }
    if (it.status != QN_OK) {
        qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    qn_query_destroy(records);
    return !qn_load_failed(load);
}

static size_t list_records(qn_world *world, bool prefabs_too, qn_scene *scenes, size_t capacity) {
    if (!is_registered(world, QN_ID(QuoinScene))) {
        return 0;
    }
    qn_query *records = query_records(world, prefabs_too);
    if (records == NULL) {
        return 0;
    }
    size_t count = 0;
    for (qn_iter it = qn_query_iter(records); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++, count++) {
            if (count < capacity) {
                scenes[count].record = it.entities[i];
            }
        }
    }
    qn_query_destroy(records);
    return sort_by_slot(world, scenes, QN_MIN(count, capacity)) ? count : 0;
}

size_t qn_scenes(qn_world *world, qn_scene *scenes, size_t capacity) {
    return list_records(world, false, scenes, capacity);
}

size_t qn_records(qn_world *world, qn_scene *scenes, size_t capacity) {
    return list_records(world, true, scenes, capacity);
}
