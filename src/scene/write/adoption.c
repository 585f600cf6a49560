#include "scene/write/adoption.h"
#include "scene/record/adoption.h"
#include "scene/save/choose.h"
#include "scene/write/dropped.h"
#include "scene/write/instances.h"

typedef struct adopter {
    qn_write_back *w;
    qn_map excluded; // other scenes' entities, or with `adopt_all` the host and all above it
} adopter;

static bool is_chosen(const qn_write_back *w, qn_entity entity) {
    const bool is_listed = qn_map_get(&w->chosen, entity) != QN_NO_INDEX;
    return is_listed || (w->desc.entities == NULL && w->desc.components.allow == NULL);
}

static bool exclude_other_scenes(adopter *a) {
    qn_write_back *w = a->w;
    qn_scene_list scenes = {0};
    qn_list_scenes(w->load, &scenes);
    for (uint32_t i = 0; i < scenes.count; i++) {
        const qn_record *record = qn_scene_record(w->world, scenes.items[i]);
        if (scenes.items[i].record == w->scene.record) {
            continue;
        }
        for (uint32_t j = 0; j < record->keys.entries.count; j++) {
            qn_write_back_note(w, &a->excluded, qn_keys_at(&record->keys, j)->entity, 0);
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

static void add_resources(qn_write_back *w, qn_entity only) {
    for (size_t i = 0; i < w->component_capacity; i++) {
        const qn_component_info *info = qn_component_at(w->world, i);
        if (only == 0 ||
            (!info->is.relation && qn_resource_entity_id(w->world, info->component) == only)) {
            add_resource(w, info);
        }
    }
}

static void add_adopted(adopter *a) {
    qn_write_back *w = a->w;
    qn_walk adopted = qn_sources(w->world, w->scene.record, QuoinAdoptedBy);
    while (qn_walk_next(&adopted)) {
        if (qn_has(w->world, adopted.entity, IsResource)) {
            add_resources(w, adopted.entity);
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

// An instance is known by its root, so parents must come before their children.
static void add_from_slots(adopter *a, const qn_saver *saver) {
    qn_write_back *w = a->w;
    for (size_t i = 0; i < saver->slot_count; i++) {
        const qn_entity entity = saver->slots[i].entity;
        if (entity == 0 || is_outside(a, entity) || !is_chosen(w, entity)) {
            continue;
        }
        const qn_entity parent = qn_target(w->world, entity, ChildOf);
        if (parent == 0 || is_outside(a, parent) || qn_index_of(w, parent) != QN_NO_INDEX) {
            add_tree(a, entity);
        }
    }
}

static void add_all(adopter *a) {
    qn_write_back *w = a->w;
    for (qn_entity above = w->top.entity; above != 0; above = qn_target(w->world, above, ChildOf)) {
        qn_write_back_note(w, &a->excluded, above, 0);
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
    add_resources(w, 0);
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
    if (w->desc.adopt_all) {
        add_all(&a);
    } else if (qn_world_has_adoptions(w->world) &&
               qn_source_count(w->world, w->scene.record, QuoinAdoptedBy) > 0 &&
               exclude_other_scenes(&a)) {
        add_adopted(&a);
    }
    add_revived(w);
    qn_map_free(w->load->heap, &a.excluded);
    return !qn_load_failed(w->load);
}
