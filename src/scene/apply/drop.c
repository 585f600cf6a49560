#include "scene/apply/drop.h"

#include "scene/apply/audience.h"
#include "scene/apply/values.h"
#include "scene/common/sorted.h"

#include <quoin/space.h>

// By the record's entity, for those that are dropped.
typedef struct dropped_entity {
    qn_entity ancestor; // the nearest that survives
    bool traced;
} dropped_entity;

// An index in the record or, past those, that in the description of one that the record lacks.
static uint32_t index_of(qn_dropper *dropper, qn_entity entity) {
    const qn_scene_patch *patch = dropper->patch;
    const uint32_t old_count = patch->old.keys.entries.count;
    if (dropper->by_handle.count == 0) {
        for (uint32_t i = 0; i < old_count; i++) {
            qn_sorted_add(patch->load, &dropper->by_handle, qn_keys_at(&patch->old.keys, i)->entity,
                          0, 0, i);
        }
        for (uint32_t i = 0; i < patch->description->keys.entries.count; i++) {
            if (patch->outcomes[i] == QN_OUTCOME_KEPT && patch->matching.old_of[i] == QN_NO_INDEX) {
                qn_sorted_add(patch->load, &dropper->by_handle, patch->targets[i], 0, 0,
                              old_count + i);
            }
        }
        qn_sorted_sort(&dropper->by_handle);
    }
    return entity != 0 ? qn_sorted_find(&dropper->by_handle, entity, 0, 0) : QN_NO_INDEX;
}

uint32_t qn_index_of_survivor(qn_dropper *dropper, qn_entity entity) {
    const uint32_t old_count = dropper->patch->old.keys.entries.count;
    uint32_t index = index_of(dropper, entity);
    if (index < old_count) {
        return dropper->patch->matching.new_of[index];
    }
    return index != QN_NO_INDEX ? index - old_count : QN_NO_INDEX;
}

static uint32_t index_if_dropped(qn_dropper *dropper, qn_entity entity) {
    const qn_scene_patch *patch = dropper->patch;
    uint32_t old = index_of(dropper, entity);
    bool is_dropped =
        old < patch->old.keys.entries.count && patch->matching.new_of[old] == QN_NO_INDEX;
    return is_dropped ? old : QN_NO_INDEX;
}

static void list_orphans(qn_dropper *dropper, qn_entity parent, qn_entity ancestor) {
    qn_load *load = dropper->patch->load;
    for (qn_walk child = qn_sources(load->world, parent, ChildOf); qn_walk_next(&child);) {
        if (index_if_dropped(dropper, child.entity) == QN_NO_INDEX) {
            qn_load_push(load, &dropper->orphans, (qn_orphan){child.entity, ancestor});
        }
    }
}

// Adds a dropped entity to `order`, after the dropped ones that it hangs on.
static void trace(qn_dropper *dropper, dropped_entity *dropped, uint32_t index,
                  qn_index_list *order) {
    const qn_scene_patch *patch = dropper->patch;
    size_t first = order->count;
    qn_entity above = qn_keys_at(&patch->old.keys, index)->entity;
    // This climbs the live hierarchy, which the game may have changed, and not the file's.
    for (; index != QN_NO_INDEX && !dropped[index].traced;
         index = index_if_dropped(dropper, above)) {
        if (!qn_load_push(patch->load, order, index)) {
            return;
        }
        dropped[index].traced = true;
        above = qn_target(patch->load->world, above, ChildOf);
    }
    qn_entity ancestor = index != QN_NO_INDEX ? dropped[index].ancestor : above;
    // The chain was listed from the bottom up.
    uint32_t *chain = order->items;
    for (size_t low = first, high = order->count; low + 1 < high; low++) {
        uint32_t swapped = chain[--high];
        chain[high] = chain[low];
        chain[low] = swapped;
    }
    for (size_t i = first; i < order->count; i++) {
        dropped[chain[i]].ancestor = ancestor;
        list_orphans(dropper, qn_keys_at(&patch->old.keys, chain[i])->entity, ancestor);
    }
}

// Whether a surviving entity of the scene is to stay wherever the game has put it.
static bool stays_put(const qn_scene_patch *patch, uint32_t index) {
    uint32_t parent = qn_keys_at(&patch->description->keys, index)->parent;
    uint32_t old_parent = qn_keys_at(&patch->old.keys, patch->matching.old_of[index])->parent;
    if (patch->desc->reset) {
        return false;
    }
    if (parent == QN_NO_INDEX || old_parent == QN_NO_INDEX) {
        return parent == old_parent;
    }
    return patch->matching.old_of[parent] == old_parent;
}

// Whether the file has put a new entity in the place of the parent that it gave this one, as a
// rename without `was` does. Unlike a move, that does not take the child out of anything.
static bool parent_is_replaced(const qn_scene_patch *patch, uint32_t index) {
    uint32_t parent = qn_keys_at(&patch->description->keys, index)->parent;
    uint32_t old_parent = qn_keys_at(&patch->old.keys, patch->matching.old_of[index])->parent;
    return parent != QN_NO_INDEX && patch->outcomes[parent] == QN_OUTCOME_SPAWNED &&
           old_parent != QN_NO_INDEX && patch->matching.new_of[old_parent] == QN_NO_INDEX;
}

// Whether a value that a child inherits is just what the file gave one of its dropped ancestors.
static bool is_from_file(qn_dropper *dropper, qn_entity parent, qn_value value) {
    qn_scene_patch *patch = dropper->patch;
    const qn_world *world = patch->load->world;
    while (parent != 0 && !qn_has_id(world, parent, value.component)) {
        parent = qn_target(world, parent, ChildOf);
    }
    uint32_t old = index_if_dropped(dropper, parent);
    if (old == QN_NO_INDEX) {
        return false;
    }
    const qn_range range = qn_values_of(&patch->old.keys, patch->old.first_resource, old);
    for (uint32_t i = range.first; i < range.end; i++) {
        qn_kept_value kept = patch->old.values.items[i];
        const qn_component_info *info = patch->old_types[kept.type].info;
        if (info != NULL && info->component.id == value.component.id && kept.data != QN_NO_INDEX) {
            return qn_patch_equals_recorded(patch, kept, info->type, value.data);
        }
    }
    return false;
}

// A child without a position goes on following its parent, if the new one has a position too.
static bool is_placed_anew(const qn_scene_patch *patch, uint32_t index, qn_component component) {
    const qn_description *description = patch->description;
    uint32_t parent = qn_keys_at(&description->keys, index)->parent;
    const qn_range range = qn_values_of(&description->keys, description->first_resource, parent);
    for (uint32_t i = range.first; i < range.end; i++) {
        if (qn_type_at(description, description->values.items[i].type)->component.id ==
            component.id) {
            return qn_space_axes(patch->load->world, component) > 0;
        }
    }
    return false;
}

bool qn_keep_survivors_audience(qn_dropper *dropper, uint32_t index, qn_value_list *values) {
    const qn_scene_patch *patch = dropper->patch;
    const qn_world *world = patch->load->world;
    if (patch->matching.old_of[index] == QN_NO_INDEX) {
        return true;
    }
    bool is_replaced = parent_is_replaced(patch, index);
    if (!is_replaced && !stays_put(patch, index)) {
        return true;
    }
    qn_entity parent = qn_target(world, patch->targets[index], ChildOf);
    qn_entity ancestor = parent;
    while (index_if_dropped(dropper, ancestor) != QN_NO_INDEX) {
        ancestor = qn_target(world, ancestor, ChildOf);
    }
    if (ancestor == parent) {
        return true;
    }
    const uint32_t first = values->count;
    if (!qn_keep_audience(patch->load, patch->targets[index], ancestor, values)) {
        return false;
    }
    // What the file said of the old parent, it says anew of the new one.
    qn_value *items = values->items;
    for (uint32_t i = values->count; i-- > first;) {
        if (is_replaced && (is_from_file(dropper, parent, items[i]) ||
                            is_placed_anew(patch, index, items[i].component))) {
            items[i] = items[--values->count];
        }
    }
    return !qn_load_failed(patch->load);
}

// For the orphans that are not the scene's. The links to their ancestors must still be there.
static void keep_audiences(qn_dropper *dropper) {
    const qn_scene_patch *patch = dropper->patch;
    qn_load *load = patch->load;
    qn_value_list values = {0};
    for (size_t i = 0; i < dropper->orphans.count; i++) {
        if (qn_load_failed(load)) {
            break;
        }
        qn_orphan orphan = dropper->orphans.items[i];
        values.count = 0;
        if (qn_index_of_survivor(dropper, orphan.entity) == QN_NO_INDEX &&
            qn_keep_audience(load, orphan.entity, orphan.ancestor, &values) && values.count > 0 &&
            qn_edit_entity(patch->edit, orphan.entity, values.items, values.count, NULL, 0) !=
                QN_OK) {
            qn_load_fail_from_core(load, QN_NOWHERE, NULL);
        }
    }
    qn_heap_free(load->heap, values.items);
}

bool qn_drop_entities(qn_dropper *dropper) {
    qn_scene_patch *patch = dropper->patch;
    qn_load *load = patch->load;
    const qn_keys *old = &patch->old.keys;
    dropped_entity *dropped = QN_SCRATCH(load, dropped_entity, old->entries.count);
    if (dropped == NULL) {
        return false;
    }
    memset(dropped, 0, old->entries.count * sizeof *dropped);
    qn_index_list order = {0};
    for (uint32_t i = 0; i < old->entries.count; i++) {
        if (load->stopped) {
            break;
        }
        if (patch->matching.new_of[i] == QN_NO_INDEX &&
            qn_alive(load->world, qn_keys_at(old, i)->entity)) {
            trace(dropper, dropped, i, &order);
        }
    }
    if (qn_world_has_audiences(load->world)) {
        keep_audiences(dropper);
    }
    // Children go before their parents.
    for (size_t i = order.count; i-- > 0;) {
        if (qn_load_failed(load)) {
            break;
        }
        const qn_key *key = qn_keys_at(old, order.items[i]);
        if (!qn_despawn_hosted_scenes(load->world, patch->edit, key->entity, patch->scene) ||
            qn_edit_despawn(patch->edit, key->entity) != QN_OK) {
            qn_load_fail_from_core(load, QN_NOWHERE, NULL);
        }
        qn_patch_add_change(patch,
                            (qn_scene_change){.kind = QN_SCENE_DESPAWN,
                                              .entity = key->entity,
                                              .key = qn_keys_text(old, key->key)},
                            QN_NO_INDEX);
    }
    qn_heap_free(load->heap, order.items);
    return !qn_load_failed(load);
}

void qn_dropper_free(const qn_dropper *dropper) {
    qn_heap_free(dropper->patch->load->heap, dropper->by_handle.items);
    qn_heap_free(dropper->patch->load->heap, dropper->orphans.items);
}
