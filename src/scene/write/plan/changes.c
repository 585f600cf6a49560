#include "scene/write/plan/changes.h"
#include "scene/save/choose.h"
#include "scene/write/plan/adoption.h"

static void add_change(qn_write_back *w, qn_scene_change_kind kind, uint32_t index,
                       const qn_component_info *info, qn_entity target) {
    qn_load_push(w->load, &w->changes, (qn_found_change){kind, index, info, target, false});
}

// Nearly all values are as they were, which their encoding shows without any decoding.
static bool is_encoded_as_recorded(const qn_version *version, uint32_t number, qn_typed live) {
    const qn_kept_value kept = version->record->values.items[number];
    if (kept.data == QN_NO_INDEX || !version->types[kept.type].same ||
        (live.type->traits & QN_TRAIT_ENTITIES) != 0) {
        return false;
    }
    uint8_t encoded[256];
    const size_t length = qn_value_encode(live.type, live.data, encoded, sizeof encoded);
    const qn_bytes recorded = qn_record_bytes(version->record, kept.data);
    return length <= sizeof encoded && length <= recorded.length &&
           memcmp(encoded, recorded.data, length) == 0;
}

// Whether a load would add the component for the sake of one that the entity still has.
static bool is_still_required(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    const qn_counterpart base = qn_as_recorded(w, index);
    const qn_range values = qn_version_values(base.version, base.index);
    for (uint32_t i = values.first; i < values.end; i++) {
        const qn_component_info *other = qn_version_component(base.version, i);
        if (other == NULL || qn_version_is_implied(base.version, i) ||
            qn_live_value(w, index, other).type == NULL) {
            continue;
        }
        for (size_t j = 0; j < other->required_count; j++) {
            if (other->required[j].id == info->component.id) {
                return true;
            }
        }
    }
    return false;
}

// Returns how many of the recorded values the world still has.
static size_t compare_recorded_values(qn_write_back *w, uint32_t index) {
    const qn_counterpart base = qn_as_recorded(w, index);
    const qn_range values = qn_version_values(base.version, base.index);
    size_t present = 0;
    for (uint32_t i = values.first; i < values.end; i++) {
        const qn_component_info *info = qn_version_component(base.version, i);
        if (info == NULL || !qn_is_written(info)) {
            continue;
        }
        const qn_typed live = qn_live_value(w, index, info);
        present += live.type != NULL;
        if (live.type == NULL) {
            add_change(w, QN_SCENE_REMOVE, index, info, 0);
        } else if (qn_version_is_implied(base.version, i) && !is_still_required(w, index, info)) {
            add_change(w, QN_SCENE_ADD, index, info, 0);
        } else if (info->type->size > 0 && !is_encoded_as_recorded(base.version, i, live) &&
                   !qn_same_value(w->world, info->type, qn_version_value(base.version, i), live)) {
            add_change(w, QN_SCENE_SET, index, info, 0);
        }
    }
    return present;
}

static void compare_links(qn_write_back *w, uint32_t index, const qn_component_info *relation) {
    const qn_counterpart base = qn_as_recorded(w, index);
    qn_link_listing *recorded = &w->listings[0];
    qn_link_listing *live = &w->listings[1];
    if (!qn_counterpart_links(base, relation, recorded) ||
        !qn_world_list_links(w->load, qn_entity_at(w, index)->entity, relation, live)) {
        return;
    }
    for (uint32_t i = 0; i < live->count; i++) {
        qn_write_back_note(w, &w->positions, live->items[i].target, i);
    }
    bool in_order = true;
    uint32_t last = 0;
    for (uint32_t i = 0; i < recorded->count; i++) {
        const qn_listed_link *link = &recorded->items[i];
        const uint32_t position = qn_map_get(&w->positions, link->target);
        if (position == QN_NO_INDEX) {
            // The game cannot have cut a link that was never made, or went with an outsider.
            const bool is_outside = qn_index_of(w, link->target) == QN_NO_INDEX;
            if (is_outside ? qn_alive(w->world, link->target) : !qn_is_placeholder(link->target)) {
                add_change(w, QN_SCENE_UNLINK, index, relation, link->target);
            }
            continue;
        }
        if (!qn_same_value(w->world, relation->type, link->data, live->items[position].data)) {
            add_change(w, QN_SCENE_SET, index, relation, link->target);
        }
        in_order &= position >= last;
        last = position;
        qn_map_remove(&w->positions, link->target);
    }
    for (uint32_t i = 0; i < live->count; i++) {
        if (qn_map_get(&w->positions, live->items[i].target) != QN_NO_INDEX) {
            qn_map_remove(&w->positions, live->items[i].target);
            add_change(w, QN_SCENE_LINK, index, relation, live->items[i].target);
        }
    }
    if (!in_order && !relation->is.symmetric) {
        add_change(w, QN_SCENE_REORDER, index, relation, 0);
    }
}

static void compare_parent(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    const qn_entity recorded = qn_version_parent(entity->base, entity->recorded);
    const qn_entity live = qn_target(w->world, entity->entity, ChildOf);
    if (live != recorded) {
        add_change(w, live != 0 ? QN_SCENE_LINK : QN_SCENE_UNLINK, index, w->child_of,
                   live != 0 ? live : recorded);
    }
}

static void compare_resources(qn_write_back *w) {
    compare_recorded_values(w, QN_NO_INDEX);
    for (uint32_t i = 0; i < w->new_resources.count; i++) {
        add_change(w, QN_SCENE_ADD, QN_NO_INDEX,
                   qn_component_get_info(w->world, w->new_resources.items[i]), 0);
    }
}

bool qn_find_changes_of(qn_write_back *w, uint32_t index) {
    if (index == QN_NO_INDEX) {
        compare_resources(w);
        return !qn_load_failed(w->load);
    }
    const qn_scene_entity *entity = qn_entity_at(w, index);
    const qn_counterpart base = qn_as_recorded(w, index);
    const size_t known = base.version != NULL ? compare_recorded_values(w, index) : 0;
    const size_t count =
        qn_components_of(w->world, entity->entity, w->components, w->component_capacity);
    bool has_links = base.version != NULL && base.version->first_link[base.index] <
                                                 base.version->first_link[base.index + 1];
    const bool has_others = count > known + qn_has(w->world, entity->entity, ChildOf);
    for (size_t i = 0; has_others && i < count; i++) {
        const qn_component_info *info = qn_component_get_info(w->world, w->components[i]);
        has_links |= info->is.relation && info != w->child_of;
        if (!info->is.relation && qn_is_written(info) &&
            qn_counterpart_find(base, info) == QN_NO_INDEX) {
            add_change(w, QN_SCENE_ADD, index, info, 0);
        }
    }
    for (uint32_t i = 0; has_links && i < w->relations.count; i++) {
        compare_links(w, index, w->relations.items[i]);
    }
    if (!entity->is_new) {
        compare_parent(w, index);
    }
    return !qn_load_failed(w->load);
}

bool qn_children_are_in_order(qn_write_back *w, uint32_t parent, const qn_version *version,
                              uint32_t (*index_in)(qn_write_back *w, uint32_t index)) {
    const qn_entity handle = qn_entity_at(w, parent)->entity;
    if (!qn_alive(w->world, handle)) {
        return true;
    }
    uint32_t last = 0;
    for (qn_walk child = qn_sources(w->world, handle, ChildOf); qn_walk_next(&child);) {
        const uint32_t index = qn_index_of(w, child.entity);
        const uint32_t there = index != QN_NO_INDEX ? index_in(w, index) : QN_NO_INDEX;
        if (there == QN_NO_INDEX || qn_version_parent(version, there) != handle) {
            continue;
        }
        if (version->parent_links[there] < last) {
            return false;
        }
        last = version->parent_links[there];
    }
    return true;
}

static uint32_t index_in_record(qn_write_back *w, uint32_t index) {
    return index < qn_version_count(&w->recorded) ? index : QN_NO_INDEX;
}

bool qn_children_are_as_recorded(qn_write_back *w, uint32_t parent) {
    return qn_children_are_in_order(w, parent, &w->recorded, index_in_record);
}

static void compare_order(qn_write_back *w, uint32_t parent) {
    if (!qn_children_are_as_recorded(w, parent)) {
        add_change(w, QN_SCENE_REORDER, parent, w->child_of, 0);
    }
}

static void compare_all(qn_write_back *w) {
    for (uint32_t i = 0; i < w->entities.count; i++) {
        const qn_scene_entity *entity = qn_entity_at(w, i);
        if (qn_is_placeholder(entity->entity)) {
            continue;
        }
        if (!qn_alive(w->world, entity->entity)) {
            add_change(w, QN_SCENE_DESPAWN, i, NULL, 0);
            continue;
        }
        if (entity->is_new) {
            add_change(w, QN_SCENE_SPAWN, i, NULL, 0);
        }
        if (!qn_find_changes_of(w, i)) {
            return;
        }
        compare_order(w, i);
    }
    compare_order(w, QN_NO_INDEX);
    qn_find_changes_of(w, QN_NO_INDEX);
}

// ---- Choosing ----

static bool is_asked_for(qn_write_back *w, const qn_found_change *change) {
    const qn_scene_entity *entity = qn_entity_at(w, change->index);
    qn_entity handle = entity->entity;
    if (change->index == QN_NO_INDEX && !change->info->is.relation) {
        handle = qn_resource_entity_id(w->world, change->info->component);
    }
    const bool is_listed = entity->is_new || qn_map_get(&w->chosen, handle) != QN_NO_INDEX;
    if (change->info == NULL) {
        return is_listed || (w->desc.entities == NULL && w->desc.components.allow == NULL);
    }
    if (entity->is_new && change->info == w->name) {
        return true;
    }
    return (is_listed || w->desc.entities == NULL) &&
           qn_filter_admits(w->world, &w->desc.components, change->info->component);
}

static bool is_move(const qn_write_back *w, const qn_found_change *change) {
    return change->info == w->child_of && change->kind != QN_SCENE_REORDER;
}

// Whether a chosen change cannot be written without this one.
static bool is_needed(qn_write_back *w, const qn_found_change *change) {
    // The files cannot keep a child under a parent that they drop.
    if (change->kind == QN_SCENE_DESPAWN || is_move(w, change)) {
        const uint32_t parent = qn_index_of(w, qn_version_parent(&w->recorded, change->index));
        return qn_entity_at(w, parent)->dropped;
    }
    if (change->info == NULL || !change->info->is.symmetric) {
        return false;
    }
    // A list of links is written whole, and both ends of a symmetric one must agree.
    const uint32_t other = qn_index_of(w, change->target);
    return qn_is_changed(w, change->index, change->info) ||
           (other != QN_NO_INDEX && qn_is_changed(w, other, change->info));
}

static void choose(qn_write_back *w, qn_found_change *change) {
    change->chosen = true;
    if (change->kind == QN_SCENE_DESPAWN) {
        qn_entity_at(w, change->index)->dropped = true;
    } else if (change->info != NULL && change->info->is.symmetric) {
        qn_write_back_note(w, &w->changed, qn_change_key(change->index, change->info), 0);
    }
}

static void choose_all(qn_write_back *w) {
    for (uint32_t i = 0; i < w->changes.count; i++) {
        if (is_asked_for(w, &w->changes.items[i])) {
            choose(w, &w->changes.items[i]);
        }
    }
    // The passes go forwards and backwards in turn, so a chain in either order takes only one.
    bool found = true;
    for (bool forwards = true; found; forwards = !forwards) {
        found = false;
        for (uint32_t i = 0; i < w->changes.count; i++) {
            qn_found_change *change = &w->changes.items[forwards ? i : w->changes.count - 1 - i];
            if (!change->chosen && is_needed(w, change)) {
                choose(w, change);
                found = true;
            }
        }
    }
}

static void keep_chosen(qn_write_back *w) {
    uint32_t kept = 0;
    qn_map_clear(&w->changed);
    for (uint32_t i = 0; i < w->changes.count; i++) {
        const qn_found_change change = w->changes.items[i];
        qn_scene_entity *entity = qn_entity_at(w, change.index);
        if (change.info == w->child_of && change.kind == QN_SCENE_REORDER) {
            entity->reordered = change.chosen;
            entity->order_is_left = !change.chosen;
        }
        if (!change.chosen) {
            continue;
        }
        entity->moved |= is_move(w, &change);
        entity->renamed |= change.info == w->name && change.index != QN_NO_INDEX;
        if (change.info != NULL && !qn_is_changed(w, change.index, change.info)) {
            qn_write_back_note(w, &w->changed, qn_change_key(change.index, change.info), kept);
        }
        w->changes.items[kept++] = change;
    }
    w->changes.count = kept;
}

bool qn_find_changes(qn_write_back *w) {
    if (!qn_find_adopted(w)) {
        return false;
    }
    compare_all(w);
    choose_all(w);
    keep_chosen(w);
    return !qn_load_failed(w->load);
}
