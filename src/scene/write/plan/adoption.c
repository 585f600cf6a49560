#include "scene/write/plan/adoption.h"
#include "scene/record/adoption.h"
#include "scene/resolve/type/catalog.h"
#include "scene/save/choose.h"
#include "scene/write/draft/instances.h"
#include "scene/write/dropped.h"

typedef enum exclusion {
    OF_OTHER_SCENE,
    AROUND_SCENE, // with `adopt_all`: the host and all above it
} exclusion;

typedef struct adopter {
    qn_write_back *w;
    qn_map excluded;        // the exclusion of each entity
    qn_map other_resources; // the components of those that other scenes list
} adopter;

static bool is_chosen(const qn_write_back *w, qn_entity entity) {
    const bool is_listed = qn_map_get(&w->chosen, entity) != QN_NO_INDEX;
    return is_listed || (w->desc.entities == NULL && w->desc.components.allow == NULL);
}

static void exclude_scene(adopter *a, qn_scene scene) {
    qn_write_back *w = a->w;
    const qn_record *record = qn_scene_record(w->world, scene);
    if (!qn_record_is_sound(record)) {
        return;
    }
    for (uint32_t i = 0; i < record->keys.entries.count; i++) {
        qn_write_back_note(w, &a->excluded, qn_keys_at(&record->keys, i)->entity, OF_OTHER_SCENE);
    }
    for (uint32_t i = record->first_resource; i < record->values.count; i++) {
        const char *name = record->types.items[record->values.items[i].type].name;
        const qn_component_info *info = qn_find_registered(w->world, name);
        if (info != NULL) {
            qn_write_back_note(w, &a->other_resources, info->component.id, 0);
        }
    }
    if (qn_world_has_adoptions(w->world)) {
        for (qn_walk walk = qn_sources(w->world, scene.record, QuoinAdoptedBy);
             qn_walk_next(&walk);) {
            qn_write_back_note(w, &a->excluded, walk.entity, OF_OTHER_SCENE);
        }
    }
}

static bool exclude_other_scenes(adopter *a) {
    qn_write_back *w = a->w;
    qn_scene_list scenes = {0};
    qn_list_scenes(w->load, &scenes);
    for (uint32_t i = 0; i < scenes.count; i++) {
        if (scenes.items[i].record != w->scene.record) {
            exclude_scene(a, scenes.items[i]);
        }
    }
    qn_heap_free(w->load->heap, scenes.items);
    return !qn_load_failed(w->load);
}

static bool is_outside(const adopter *a, qn_entity entity) {
    return qn_map_get(&a->excluded, entity) != QN_NO_INDEX || qn_binding_name(a->w, entity) != NULL;
}

static void add_entity(qn_write_back *w, qn_entity entity) {
    if (qn_index_of(w, entity) != QN_NO_INDEX || qn_add_instance(w, entity)) {
        return;
    }
    const uint32_t index = qn_write_back_add(w, entity);
    if (index != QN_NO_INDEX) {
        qn_entity_at(w, index)->is_new = true;
    }
}

// What the game has put below one of the files' entities is still the game's.
static void add_tree(adopter *a, qn_entity root) {
    qn_write_back *w = a->w;
    uint32_t next = w->entities.count;
    add_entity(w, root);
    for (; next < w->entities.count; next++) {
        const qn_entity parent = qn_entity_at(w, next)->entity;
        if (qn_is_placeholder(parent)) {
            continue;
        }
        for (qn_walk child = qn_sources(w->world, parent, ChildOf); qn_walk_next(&child);) {
            if (!is_outside(a, child.entity)) {
                add_entity(w, child.entity);
            }
        }
    }
}

static void add_resource(qn_write_back *w, const qn_component_info *info) {
    if (info->is.relation || !qn_is_written(info) ||
        qn_live_value(w, QN_NO_INDEX, info).type == NULL ||
        qn_version_find(&w->recorded, QN_NO_INDEX, info) != QN_NO_INDEX) {
        return;
    }
    for (uint32_t i = 0; i < w->new_resources.count; i++) {
        if (w->new_resources.items[i].id == info->component.id) {
            return;
        }
    }
    qn_load_push(w->load, &w->new_resources, info->component);
}

static void add_resource_of(qn_write_back *w, qn_entity entity) {
    for (size_t i = 0; i < w->component_capacity; i++) {
        const qn_component_info *info = qn_component_at(w->world, i);
        if (!info->is.relation && qn_resource_entity_id(w->world, info->component) == entity) {
            add_resource(w, info);
        }
    }
}

// How far a run has got is no part of a level.
static bool is_bookkeeping(const qn_component_info *info) {
    return strcmp(info->name, "QuoinClock") == 0 || strcmp(info->name, "QuoinRandom") == 0;
}

static void add_free_resources(const adopter *a) {
    qn_write_back *w = a->w;
    for (size_t i = 0; i < w->component_capacity; i++) {
        const qn_component_info *info = qn_component_at(w->world, i);
        if (!info->is.relation && !is_bookkeeping(info) &&
            qn_map_get(&a->other_resources, info->component.id) == QN_NO_INDEX &&
            qn_map_get(&a->excluded, qn_resource_entity_id(w->world, info->component)) ==
                QN_NO_INDEX) {
            add_resource(w, info);
        }
    }
}

static void add_adopted(adopter *a) {
    qn_write_back *w = a->w;
    qn_walk adopted = qn_sources(w->world, w->scene.record, QuoinAdoptedBy);
    while (qn_walk_next(&adopted)) {
        if (qn_has(w->world, adopted.entity, IsResource)) {
            add_resource_of(w, adopted.entity);
        } else if (!is_chosen(w, adopted.entity) || qn_index_of(w, adopted.entity) != QN_NO_INDEX) {
            continue;
        } else if (qn_map_get(&a->excluded, adopted.entity) == QN_NO_INDEX) {
            add_tree(a, adopted.entity);
        } else {
            qn_write_back_fail(w, qn_write_back_add(w, adopted.entity), NULL, QN_ERROR_CONFLICT,
                               "it was adopted, but belongs to another scene");
        }
    }
}

// What lies below another scene's entity is for that scene to take.
static bool can_be_parent(const adopter *a, qn_entity parent) {
    return parent == 0 || qn_index_of(a->w, parent) != QN_NO_INDEX ||
           qn_binding_name(a->w, parent) != NULL ||
           qn_map_get(&a->excluded, parent) == AROUND_SCENE;
}

// An instance is known by its root, so parents must come before their children.
static void add_from_slots(adopter *a, const qn_saver *saver) {
    qn_write_back *w = a->w;
    for (size_t i = 0; i < saver->slot_count; i++) {
        const qn_entity entity = saver->slots[i].entity;
        if (entity == 0 || is_outside(a, entity) || !is_chosen(w, entity)) {
            continue;
        }
        if (can_be_parent(a, qn_target(w->world, entity, ChildOf))) {
            add_tree(a, entity);
        }
    }
}

static void add_all(adopter *a) {
    qn_write_back *w = a->w;
    for (qn_entity above = w->top.entity; above != 0; above = qn_target(w->world, above, ChildOf)) {
        if (above == w->top.entity || qn_map_get(&a->excluded, above) == QN_NO_INDEX) {
            qn_write_back_note(w, &a->excluded, above, AROUND_SCENE);
        }
    }
    qn_saver saver = {.world = w->world};
    qn_load_begin(&saver.load, w->world, w->load->top_name);
    if (qn_saver_choose(&saver)) {
        add_from_slots(a, &saver);
    }
    qn_map_free(w->load->heap, &saver.kind_by_id);
    if (qn_load_end(&saver.load, NULL) != QN_OK) {
        qn_load_fail_from_core(w->load, QN_NOWHERE, NULL);
    }
    add_free_resources(a);
}

static void add_revived(qn_write_back *w) {
    const QuoinDropped dropped = qn_scene_drops(w);
    for (uint32_t i = 0; i < dropped.entities.count; i++) {
        const qn_entity entity = dropped.entities.items[i];
        if (qn_alive(w->world, entity) && is_chosen(w, entity)) {
            add_entity(w, entity);
        }
    }
    for (uint32_t i = 0; i < dropped.resources.count; i++) {
        const qn_component resource = {.id = dropped.resources.items[i]};
        const qn_component_info *info = qn_component_get_info(w->world, resource);
        if (info != NULL) {
            add_resource(w, info);
        }
    }
}

bool qn_find_adopted(qn_write_back *w) {
    adopter a = {.w = w};
    const bool has_adopted = qn_world_has_adoptions(w->world) &&
                             qn_source_count(w->world, w->scene.record, QuoinAdoptedBy) > 0;
    if ((w->desc.adopt_all || has_adopted) && exclude_other_scenes(&a)) {
        if (w->desc.adopt_all) {
            add_all(&a);
        }
        if (has_adopted) {
            add_adopted(&a);
        }
    }
    add_revived(w);
    qn_map_free(w->load->heap, &a.excluded);
    qn_map_free(w->load->heap, &a.other_resources);
    return !qn_load_failed(w->load);
}
