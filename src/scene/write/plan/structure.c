#include "scene/write/plan/structure.h"
#include "scene/common/outline.h"
#include "scene/save/emitter.h"
#include "scene/write/draft/instances.h"
#include "scene/write/draft/places.h"
#include "scene/write/plan/uses.h"
#include "scene/write/vacated.h"

#include <inttypes.h>
#include <stdio.h>

// In place of a level.
#define UNKNOWN_LEVEL QN_NO_INDEX
#define OPEN_LEVEL (QN_NO_INDEX - 1) // on the chain of parents that is being followed

const char *qn_live_name(qn_write_back *w, uint32_t index) {
    const qn_name *name = (const void *)qn_live_value(w, index, w->name).data;
    return name != NULL ? name->value : NULL;
}

bool qn_is_given(qn_write_back *w, uint32_t index, const char *key) {
    for (uint32_t layer = qn_first_layer(w, index); layer != QN_NO_INDEX;
         layer = qn_layer_at(w->resolver, layer)->next) {
        if (qn_doc_find(qn_layer_at(w->resolver, layer)->body, key) != NULL) {
            return true;
        }
    }
    return false;
}

static void take_from_files(qn_write_back *w) {
    const qn_version *read = &w->read.version;
    const qn_keys *keys = &read->record->keys;
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        const uint32_t index = w->read.entities[i];
        const qn_key *key = qn_keys_at(keys, i);
        const uint32_t target = read->record->links.items[read->parent_links[i]].target;
        qn_scene_entity *entity = qn_entity_at(w, index);
        entity->key = qn_keys_text(keys, key->key);
        entity->holder = key->parent != QN_NO_INDEX ? w->read.entities[key->parent] : QN_NO_INDEX;
        entity->parent = target < keys->entries.count ? w->read.entities[target] : QN_NO_INDEX;
        entity->is_flat = qn_tree_at(w->resolver, i)->has_own_parent;
        entity->is_nested = qn_home_scope(w, index) != w->top.scope;
        entity->scope = qn_editable_scope(w, qn_home_scope(w, index));
    }
}

// `index` takes the place that `entity` has in the world.
static void take_parent(qn_write_back *w, uint32_t index, qn_entity entity) {
    const qn_entity handle = qn_target(w->world, entity, ChildOf);
    const uint32_t parent = qn_index_of(w, handle);
    qn_scene_entity *placed = qn_entity_at(w, index);
    placed->parent = parent;
    if (parent != QN_NO_INDEX && qn_will_be_listed(qn_entity_at(w, parent))) {
        qn_entity_at(w, parent)->gains_child = true;
        return;
    }
    placed->parent = QN_NO_INDEX;
    placed->is_flat = handle != w->top.entity;
    w->top.gains_child |= !placed->is_flat;
    if (handle == 0 && w->top.entity != 0) {
        qn_write_back_fail(w, qn_index_of(w, entity), "ChildOf", QN_ERROR_INVALID,
                           "it has no parent, but a load would put it under the scene's host");
    }
}

static void take_parents(qn_write_back *w) {
    for (uint32_t i = 0; i < w->entities.count; i++) {
        const qn_scene_entity *entity = qn_entity_at(w, i);
        w->structure_changed |= entity->is_new || entity->moved || entity->dropped;
        if (qn_is_instance_root(w, i)) {
            take_parent(w, entity->parent, entity->entity);
        } else if (entity->moved || (entity->is_new && !entity->is_part && entity->from == NULL)) {
            take_parent(w, i, entity->entity);
        }
    }
}

// Takes entities whose parents are settled already.
static void settle_level(qn_write_back *w, uint32_t index) {
    qn_scene_entity *entity = qn_entity_at(w, index);
    const qn_scene_entity *parent = qn_entity_at(w, entity->parent);
    entity->level = entity->parent != QN_NO_INDEX ? parent->level + 1 : 0;
    if (entity->is_new) {
        entity->scope = parent->scope;
    }
    if (parent->dropped && !entity->dropped) {
        qn_write_back_fail(
            w, entity->parent, NULL, QN_ERROR_CONFLICT,
            "the world has despawned it, but the file has given it the child '%.100s'",
            entity->key != NULL ? entity->key : "");
    }
}

// Moves that are saved may make a circle with moves that are not.
static bool find_levels(qn_write_back *w) {
    qn_index_list chain = {0};
    for (uint32_t i = 0; i < w->entities.count; i++) {
        qn_entity_at(w, i)->level = UNKNOWN_LEVEL;
    }
    for (uint32_t i = 0; i < w->entities.count; i++) {
        uint32_t above = i;
        while (qn_entity_at(w, above)->level == UNKNOWN_LEVEL) {
            if (!qn_load_push(w->load, &chain, above)) {
                break;
            }
            qn_entity_at(w, above)->level = OPEN_LEVEL;
            above = qn_entity_at(w, above)->parent;
        }
        if (qn_entity_at(w, above)->level == OPEN_LEVEL) {
            qn_write_back_fail(w, above, "ChildOf", QN_ERROR_CYCLE,
                               "the file would have it below itself; save the other moves too");
        }
        if (qn_load_failed(w->load)) {
            break;
        }
        while (chain.count > 0) {
            settle_level(w, chain.items[--chain.count]);
        }
    }
    qn_heap_free(w->load->heap, chain.items);
    return !qn_load_failed(w->load);
}

bool qn_list_children(qn_write_back *w, uint32_t parent, qn_index_list *children) {
    const qn_entity handle = qn_entity_at(w, parent)->entity;
    children->count = 0;
    if (!qn_alive(w->world, handle)) {
        return true;
    }
    for (qn_walk walk = qn_sources(w->world, handle, ChildOf); qn_walk_next(&walk);) {
        uint32_t index = qn_index_of(w, walk.entity);
        if (index == QN_NO_INDEX) {
            continue;
        }
        index = qn_outermost(w, index);
        const qn_scene_entity *child = qn_entity_at(w, index);
        const bool is_there = qn_will_be_listed(child) && child->parent == parent &&
                              (parent != QN_NO_INDEX || !child->is_flat);
        if (is_there && !qn_load_push(w->load, children, index)) {
            return false;
        }
    }
    return true;
}

static bool is_newcomer(const qn_scene_entity *entity) {
    return entity->moved || (entity->is_new && !entity->is_part);
}

bool qn_is_at_hand(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    return entity->is_new ? !entity->is_part : entity->scope == qn_home_scope(w, index);
}

// Children under `children` come before those that name their parent with ChildOf. So up to the
// last of the former all are nested, and after one of the latter all are flat.
static void choose_forms(qn_write_back *w, uint32_t parent, const qn_index_list *children) {
    const bool may_rearrange = qn_entity_at(w, parent)->reordered;
    uint32_t nested_count = 0;
    for (uint32_t i = 0; i < children->count; i++) {
        const qn_scene_entity *child = qn_entity_at(w, children->items[i]);
        if (!is_newcomer(child) && !child->is_flat) {
            nested_count = i + 1;
        }
    }
    bool flat = qn_entity_at(w, parent)->level + 1 >= QN_OUTLINE_LEVELS;
    for (uint32_t i = 0; i < children->count; i++) {
        qn_scene_entity *child = qn_entity_at(w, children->items[i]);
        if (i < nested_count && child->is_flat && may_rearrange &&
            qn_is_at_hand(w, children->items[i])) {
            child->moved = true;
            w->structure_changed = true;
        }
        if (is_newcomer(child)) {
            child->is_flat = i >= nested_count && (flat || (child->is_flat && child->moved));
        }
        flat |= i >= nested_count && child->is_flat;
    }
}

static bool choose_all_forms(qn_write_back *w) {
    qn_index_list children = {0};
    for (uint32_t i = 0; i < w->entities.count; i++) {
        const qn_scene_entity *parent = qn_entity_at(w, i);
        if ((parent->gains_child || parent->reordered) && qn_list_children(w, i, &children)) {
            choose_forms(w, i, &children);
        }
    }
    qn_heap_free(w->load->heap, children.items);
    return !w->load->stopped;
}

// Whether a file can give one of its entities that parent.
static bool is_within(qn_write_back *w, uint32_t parent, const qn_file_scope *scope) {
    if (scope == qn_top_scope(w) || parent == qn_scope_mount(w, scope)) {
        return true;
    }
    const qn_scene_entity *entity = qn_entity_at(w, parent);
    return parent != QN_NO_INDEX &&
           qn_scope_encloses(scope, entity->is_new ? entity->scope : qn_home_scope(w, parent));
}

static void place(qn_write_back *w, uint32_t index) {
    qn_scene_entity *entity = qn_entity_at(w, index);
    if (entity->dropped && entity->read != QN_NO_INDEX && !qn_is_at_hand(w, index) &&
        !entity->leaves_with_file) {
        qn_write_back_fail(w, index, NULL, QN_ERROR_INVALID,
                           "an override cannot despawn an entity of a nested file");
    }
    if (!is_newcomer(entity)) {
        return;
    }
    if (!qn_is_at_hand(w, index)) {
        qn_write_back_fail(w, index, "ChildOf", QN_ERROR_INVALID,
                           "an override cannot move an entity of a nested file");
        return;
    }
    if (!is_within(w, entity->parent, entity->scope)) {
        qn_write_back_fail(w, index, "ChildOf", QN_ERROR_INVALID,
                           "it cannot be moved out of its nested file");
        return;
    }
    const uint32_t holder = entity->is_flat ? qn_scope_mount(w, entity->scope) : entity->parent;
    entity->new_path = holder != entity->holder;
    entity->holder = holder;
}

// ---- Keys ----

// The claims are keys that entities get anew, each after the index of its holder.
static uint32_t *claim(qn_write_back *w, qn_dictionary *claims, uint32_t holder, const char *key) {
    const char *label = qn_scoped_label(w->load, holder != QN_NO_INDEX ? holder + 1 : 0, key);
    void **slot = label != NULL ? qn_dictionary_put(w->load, claims, label) : NULL;
    if (slot != NULL && *slot == NULL) {
        *slot = QN_SCRATCH(w->load, uint32_t, 1);
        if (*slot != NULL) {
            *(uint32_t *)*slot = 0;
        }
    }
    return slot != NULL ? *slot : NULL;
}

static bool wants_new_key(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    if (entity->is_new) {
        return !entity->is_part;
    }
    if (!entity->renamed) {
        return false;
    }
    // Other scenes may know a nested entity by its key, so there only its Name changes.
    const char *name = qn_live_name(w, index);
    return qn_home_scope(w, index) == qn_top_scope(w) && !qn_is_given(w, index, "Name") &&
           name != NULL && qn_emit_suits_key(name);
}

// Whether an entity that stays as it is has the key under that holder.
static bool is_kept(qn_write_back *w, uint32_t holder, const char *key) {
    const qn_scene_entity *above = qn_entity_at(w, holder);
    if (above->is_part) {
        return qn_keys_child(&above->base->record->keys, above->recorded, key) != QN_NO_INDEX;
    }
    if (holder != QN_NO_INDEX && above->read == QN_NO_INDEX) {
        return false;
    }
    const uint32_t read = qn_keys_child(&w->read.record.keys, above->read, key);
    if (read == QN_NO_INDEX) {
        return false;
    }
    const qn_scene_entity *owner = qn_entity_at(w, w->read.entities[read]);
    return !owner->dropped && !owner->new_path;
}

static const char *wanted_key(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    if (!wants_new_key(w, index)) {
        return entity->key;
    }
    if (entity->from != NULL) {
        index = qn_instance_root(w, index);
    }
    const char *name = qn_live_name(w, index);
    if (name == NULL || !qn_emit_suits_key(name)) {
        return "entity";
    }
    // The name lies in the world, which the commit may change.
    return qn_load_copy_text(w->load, &w->load->scratch, name, strlen(name));
}

// The first claim counts the numbers that are used up, so that many namesakes take linear time.
static void choose_key(qn_write_back *w, qn_dictionary *claims, uint32_t index) {
    qn_scene_entity *entity = qn_entity_at(w, index);
    const char *wanted = wanted_key(w, index);
    uint32_t *first = wanted != NULL ? claim(w, claims, entity->holder, wanted) : NULL;
    if (first == NULL) {
        return;
    }
    const char *key = wanted;
    uint32_t *own = first;
    while (*own > 0 || is_kept(w, entity->holder, key)) {
        const size_t size = strlen(wanted) + sizeof "~4294967295";
        char *numbered = QN_SCRATCH(w->load, char, size);
        if (numbered == NULL) {
            return;
        }
        *first = QN_MAX(*first, 1U) + 1;
        (void)snprintf(numbered, size, "%s~%" PRIu32, wanted, *first);
        key = numbered;
        own = claim(w, claims, entity->holder, key);
        if (own == NULL) {
            return;
        }
    }
    *own = 1;
    entity->key = key;
}

// A bare key in a nested file would come to mean a new child of the entity that nests it.
static void reserve_bare_keys(qn_write_back *w, qn_dictionary *claims) {
    for (uint32_t i = 0; i < w->references.count; i++) {
        const qn_read_reference *reference = &w->references.items[i];
        if (qn_editable_scope(w, reference->scope) == reference->scope) {
            continue;
        }
        uint32_t *taken = claim(w, claims, qn_scope_mount(w, reference->scope), reference->text);
        if (taken != NULL) {
            *taken = 1;
        }
    }
}

static void choose_keys(qn_write_back *w) {
    for (uint32_t i = 0; i < w->entities.count; i++) {
        qn_entity_at(w, i)->new_path |= wants_new_key(w, i);
        w->structure_changed |= qn_entity_at(w, i)->new_path;
    }
    qn_dictionary claims = {0};
    if (w->structure_changed) {
        reserve_bare_keys(w, &claims);
    }
    for (uint32_t i = 0; i < w->entities.count; i++) {
        if (qn_entity_at(w, i)->new_path) {
            choose_key(w, &claims, i);
        }
    }
    qn_dictionary_free(w->load->heap, &claims);
}

bool qn_plan_structure(qn_write_back *w) {
    w->top.scope = qn_top_scope(w);
    take_from_files(w);
    take_parents(w);
    qn_drop_vacated(w);
    qn_find_ended_uses(w);
    if (!find_levels(w) || !choose_all_forms(w)) {
        return false;
    }
    for (uint32_t i = 0; i < w->entities.count; i++) {
        place(w, i);
    }
    if (!qn_load_failed(w->load)) {
        choose_keys(w);
    }
    return !qn_load_failed(w->load);
}
