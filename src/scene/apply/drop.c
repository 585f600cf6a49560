#include "scene/apply/drop.h"

#include "scene/apply/audience.h"
#include "scene/common/sorted.h"

// By the record's entity, for those that are dropped.
typedef struct doom {
    qn_entity ancestor; // the nearest that survives
    bool traced;
} doom;

// An index in the record or, past those, that in the description of one that the record lacks.
static uint32_t index_of(qn_dropping *dropping, qn_entity entity) {
    const qn_stage *stage = dropping->stage;
    const uint32_t old_count = stage->old.keys.entries.count;
    if (dropping->by_handle.count == 0) {
        for (uint32_t i = 0; i < old_count; i++) {
            qn_sorted_add(stage->load, &dropping->by_handle,
                          qn_keys_at(&stage->old.keys, i)->entity, 0, 0, i);
        }
        for (uint32_t i = 0; i < stage->description->keys.entries.count; i++) {
            if (stage->fates[i] == QN_FATE_KEPT && stage->matching.former[i] == QN_NO_INDEX) {
                qn_sorted_add(stage->load, &dropping->by_handle, stage->targets[i], 0, 0,
                              old_count + i);
            }
        }
        qn_sorted_sort(&dropping->by_handle);
    }
    return entity != 0 ? qn_sorted_find(&dropping->by_handle, entity, 0, 0) : QN_NO_INDEX;
}

uint32_t qn_index_of_survivor(qn_dropping *dropping, qn_entity entity) {
    const uint32_t old_count = dropping->stage->old.keys.entries.count;
    uint32_t index = index_of(dropping, entity);
    if (index < old_count) {
        return dropping->stage->matching.heir[index];
    }
    return index != QN_NO_INDEX ? index - old_count : QN_NO_INDEX;
}

static uint32_t index_if_dropped(qn_dropping *dropping, qn_entity entity) {
    const qn_stage *stage = dropping->stage;
    uint32_t old = index_of(dropping, entity);
    bool is_dropped =
        old < stage->old.keys.entries.count && stage->matching.heir[old] == QN_NO_INDEX;
    return is_dropped ? old : QN_NO_INDEX;
}

static void list_orphans(qn_dropping *dropping, qn_entity parent, qn_entity ancestor) {
    qn_load *load = dropping->stage->load;
    for (qn_walk child = qn_sources(load->world, parent, ChildOf); qn_walk_next(&child);) {
        qn_orphan *orphan = index_if_dropped(dropping, child.entity) == QN_NO_INDEX
                                ? QN_APPEND(load, &dropping->orphans, qn_orphan)
                                : NULL;
        if (orphan != NULL) {
            *orphan = (qn_orphan){child.entity, ancestor};
        }
    }
}

// Adds a dropped entity to `order`, after the dropped ones that it hangs on.
static void trace(qn_dropping *dropping, doom *dooms, uint32_t index, qn_list *order) {
    const qn_stage *stage = dropping->stage;
    size_t first = order->count;
    qn_entity above = qn_keys_at(&stage->old.keys, index)->entity;
    for (; index != QN_NO_INDEX && !dooms[index].traced;
         index = index_if_dropped(dropping, above)) {
        uint32_t *listed = QN_APPEND(stage->load, order, uint32_t);
        if (listed == NULL) {
            return;
        }
        *listed = index;
        dooms[index].traced = true;
        above = qn_target(stage->load->world, above, ChildOf);
    }
    qn_entity ancestor = index != QN_NO_INDEX ? dooms[index].ancestor : above;
    uint32_t *chain = order->items;
    for (size_t low = first, high = order->count; low + 1 < high; low++) {
        uint32_t swapped = chain[--high];
        chain[high] = chain[low];
        chain[low] = swapped;
    }
    for (size_t i = first; i < order->count; i++) {
        dooms[chain[i]].ancestor = ancestor;
        list_orphans(dropping, qn_keys_at(&stage->old.keys, chain[i])->entity, ancestor);
    }
}

// Whether a surviving entity of the scene is to stay wherever the game has put it.
static bool stays_put(const qn_stage *stage, uint32_t index) {
    uint32_t parent = qn_keys_at(&stage->description->keys, index)->parent;
    uint32_t old_parent = qn_keys_at(&stage->old.keys, stage->matching.former[index])->parent;
    if (stage->desc->reset) {
        return false;
    }
    if (parent == QN_NO_INDEX || old_parent == QN_NO_INDEX) {
        return parent == old_parent;
    }
    return stage->matching.former[parent] == old_parent;
}

// Whether the file has put a new entity in the place of the parent that it gave this one, as a
// rename without `was` does. Unlike a move, that does not take the child out of anything.
static bool parent_is_replaced(const qn_stage *stage, uint32_t index) {
    uint32_t parent = qn_keys_at(&stage->description->keys, index)->parent;
    uint32_t old_parent = qn_keys_at(&stage->old.keys, stage->matching.former[index])->parent;
    return parent != QN_NO_INDEX && stage->fates[parent] == QN_FATE_SPAWNED &&
           old_parent != QN_NO_INDEX && stage->matching.heir[old_parent] == QN_NO_INDEX;
}

// Whether a value that a child inherits is just what the file gave one of its dropped ancestors.
static bool is_from_file(qn_dropping *dropping, qn_entity parent, qn_value value) {
    qn_stage *stage = dropping->stage;
    const qn_world *world = stage->load->world;
    while (parent != 0 && !qn_has_id(world, parent, value.component)) {
        parent = qn_target(world, parent, ChildOf);
    }
    uint32_t old = index_if_dropped(dropping, parent);
    if (old == QN_NO_INDEX) {
        return false;
    }
    const qn_range range = qn_values_of(&stage->old.keys, stage->old.first_resource, old);
    for (uint32_t i = range.first; i < range.end; i++) {
        qn_kept_value kept = ((const qn_kept_value *)stage->old.values.items)[i];
        const qn_component_info *info = stage->old_types[kept.type].info;
        if (info != NULL && info->component.id == value.component.id && kept.data != QN_NO_INDEX) {
            return qn_stage_is_as_kept(stage, kept, info->type, value.data);
        }
    }
    return false;
}

bool qn_keep_survivors_audience(qn_dropping *dropping, uint32_t index, qn_list *values) {
    const qn_stage *stage = dropping->stage;
    const qn_world *world = stage->load->world;
    if (stage->matching.former[index] == QN_NO_INDEX) {
        return true;
    }
    bool is_replaced = parent_is_replaced(stage, index);
    if (!is_replaced && !stays_put(stage, index)) {
        return true;
    }
    qn_entity parent = qn_target(world, stage->targets[index], ChildOf);
    qn_entity ancestor = parent;
    while (index_if_dropped(dropping, ancestor) != QN_NO_INDEX) {
        ancestor = qn_target(world, ancestor, ChildOf);
    }
    if (ancestor == parent) {
        return true;
    }
    const uint32_t first = values->count;
    if (!qn_keep_audience(stage->load, stage->targets[index], ancestor, values)) {
        return false;
    }
    // What the file said of the old parent, it says anew of the new one.
    qn_value *items = values->items;
    for (uint32_t i = values->count; is_replaced && i-- > first;) {
        if (is_from_file(dropping, parent, items[i])) {
            items[i] = items[--values->count];
        }
    }
    return !qn_load_failed(stage->load);
}

// For the orphans that are not the scene's. The links to their ancestors must still be there.
static void keep_audiences(qn_dropping *dropping) {
    const qn_stage *stage = dropping->stage;
    qn_load *load = stage->load;
    qn_list values = {0};
    for (size_t i = 0; i < dropping->orphans.count && !qn_load_failed(load); i++) {
        qn_orphan orphan = ((const qn_orphan *)dropping->orphans.items)[i];
        values.count = 0;
        if (qn_index_of_survivor(dropping, orphan.entity) == QN_NO_INDEX &&
            qn_keep_audience(load, orphan.entity, orphan.ancestor, &values) && values.count > 0 &&
            qn_edit_entity(stage->edit, orphan.entity, values.items, values.count, NULL, 0) !=
                QN_OK) {
            qn_load_blame(load, QN_NOWHERE, NULL);
        }
    }
    qn_load_free(load->world, values.items);
}

bool qn_drop_entities(qn_dropping *dropping) {
    qn_stage *stage = dropping->stage;
    qn_load *load = stage->load;
    const qn_keys *old = &stage->old.keys;
    doom *dooms = QN_SCRATCH(load, doom, old->entries.count);
    if (dooms == NULL) {
        return false;
    }
    memset(dooms, 0, old->entries.count * sizeof *dooms);
    qn_list order = {0};
    for (uint32_t i = 0; i < old->entries.count && !load->stopped; i++) {
        if (stage->matching.heir[i] == QN_NO_INDEX &&
            qn_alive(load->world, qn_keys_at(old, i)->entity)) {
            trace(dropping, dooms, i, &order);
        }
    }
    if (qn_world_has_audiences(load->world)) {
        keep_audiences(dropping);
    }
    for (size_t i = order.count; i-- > 0 && !qn_load_failed(load);) {
        const qn_key *key = qn_keys_at(old, ((const uint32_t *)order.items)[i]);
        if (!qn_instance_end_hosted(load->world, stage->edit, key->entity, stage->scene) ||
            qn_edit_despawn(stage->edit, key->entity) != QN_OK) {
            qn_load_blame(load, QN_NOWHERE, NULL);
        }
        qn_stage_note(stage,
                      (qn_scene_change){.kind = QN_SCENE_DESPAWN,
                                        .entity = key->entity,
                                        .key = qn_keys_text(old, key->key)},
                      QN_NO_INDEX);
    }
    qn_load_free(load->world, order.items);
    return !qn_load_failed(load);
}

void qn_dropping_free(const qn_dropping *dropping) {
    qn_load_free(dropping->stage->load->world, dropping->by_handle.items);
    qn_load_free(dropping->stage->load->world, dropping->orphans.items);
}
