#include "scene/write/plan/merge.h"
#include "scene/match/records.h"
#include "scene/record/last_save.h"
#include "scene/write/plan/reading.h"

static bool have_files_changed(const qn_record *old, const qn_record *now) {
    if (old->files.count != now->files.count ||
        old->keys.entries.count != now->keys.entries.count) {
        return true;
    }
    for (uint32_t i = 0; i < old->files.count; i++) {
        if (old->files.items[i].hash != now->files.items[i].hash) {
            return true;
        }
    }
    return false;
}

static void pair(qn_write_back *w, uint32_t read, uint32_t index) {
    if (w->read.entities[read] == QN_NO_INDEX && qn_entity_at(w, index)->read == QN_NO_INDEX) {
        qn_entity_at(w, index)->read = read;
        qn_reading_identify(w, &w->read, read, index);
    }
}

// After a checkpoint has brought back an older record, only the last save knows who is who.
static bool match_with_last_save(qn_write_back *w) {
    const qn_last_save *save = qn_last_save_find(w->world, w->scene, w->recorded.record);
    if (save == NULL) {
        return true;
    }
    const uint32_t count = qn_version_count(&w->read.version);
    qn_entity *saved = QN_SCRATCH(w->load, qn_entity, count);
    qn_matching matching;
    if (saved == NULL ||
        !qn_match_records(w->load, qn_last_save_record(save), &w->read.record, &matching)) {
        return false;
    }
    memset(saved, 0, count * sizeof *saved);
    if (!qn_last_save_locate(w->load, save, matching.old_of, count, saved)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (saved[i] == 0 || w->read.entities[i] != QN_NO_INDEX) {
            continue;
        }
        uint32_t index = qn_index_of(w, saved[i]);
        if (index == QN_NO_INDEX) {
            index = qn_write_back_add(w, saved[i]);
        }
        if (index == QN_NO_INDEX) {
            return false;
        }
        if (qn_entity_at(w, index)->is_new) {
            return qn_write_back_fail(w, index, NULL, QN_ERROR_CONFLICT,
                                      "an earlier save has added it; reload the scene first");
        }
        pair(w, i, index);
    }
    return true;
}

static bool match_entities(qn_write_back *w) {
    const uint32_t count = qn_version_count(&w->read.version);
    if (!w->files_changed) {
        for (uint32_t i = 0; i < count; i++) {
            pair(w, i, i);
        }
        return true;
    }
    qn_matching matching;
    if (!qn_match_records(w->load, w->recorded.record, &w->read.record, &matching)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (matching.old_of[i] != QN_NO_INDEX) {
            pair(w, i, matching.old_of[i]);
        }
    }
    if (!match_with_last_save(w)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (w->read.entities[i] != QN_NO_INDEX) {
            continue;
        }
        const uint32_t index = qn_write_back_add(w, 0);
        if (index == QN_NO_INDEX) {
            return false;
        }
        pair(w, i, index);
    }
    return true;
}

static void fail_clash(qn_write_back *w, uint32_t index, const char *subject) {
    qn_write_back_fail(
        w, index, subject, QN_ERROR_CONFLICT,
        "both the file and the world have changed this; reload the scene to take the "
        "file's change");
}

static bool have_links_changed(qn_write_back *w, uint32_t index,
                               const qn_component_info *relation) {
    return qn_counterpart_links(qn_as_recorded(w, index), relation, &w->listings[0]) &&
           qn_counterpart_links(qn_as_read(w, index), relation, &w->listings[1]) &&
           !qn_same_links(w->load, relation, &w->listings[0], &w->listings[1]);
}

static void check_links(qn_write_back *w, uint32_t index, const qn_component_info *relation) {
    if (have_links_changed(w, index, relation) &&
        qn_world_list_links(w->load, qn_entity_at(w, index)->entity, relation, &w->listings[0]) &&
        !qn_same_links(w->load, relation, &w->listings[0], &w->listings[1])) {
        fail_clash(w, index, relation->name);
    }
}

static void check_value(qn_write_back *w, uint32_t index, const qn_component_info *info) {
    const qn_value_history value = {.recorded =
                                        qn_counterpart_value(qn_as_recorded(w, index), info),
                                    .live = qn_live_value(w, index, info),
                                    .read = qn_counterpart_value(qn_as_read(w, index), info)};
    qn_field_label label = qn_label_of(info->name);
    if (qn_find_clash(w->world, info->type, value, &label)) {
        fail_clash(w, index, label.text);
    }
}

// To drop an entity would lose whatever the file has changed in it.
static void check_despawn(qn_write_back *w, uint32_t index) {
    const qn_version *read = &w->read.version;
    const qn_range values = qn_version_values(read, qn_entity_at(w, index)->read);
    for (uint32_t i = values.first; i < values.end; i++) {
        const qn_component_info *info = qn_version_component(read, i);
        if (info != NULL && !qn_same_in_versions(read, i, &w->recorded,
                                                 qn_version_find(&w->recorded, index, info))) {
            fail_clash(w, index, info->name);
        }
    }
    for (uint32_t i = 0; i < w->relations.count; i++) {
        if (have_links_changed(w, index, w->relations.items[i])) {
            fail_clash(w, index, w->relations.items[i]->name);
        }
    }
}

static void check_move(qn_write_back *w, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(w, index);
    const qn_entity read = qn_version_parent(&w->read.version, entity->read);
    if (read != qn_version_parent(&w->recorded, index) &&
        read != qn_target(w->world, entity->entity, ChildOf)) {
        fail_clash(w, index, "ChildOf");
    }
}

// Goes through the children that the files have left with their parent, in the files' order.
static void check_orders(qn_write_back *w) {
    const qn_version *read = &w->read.version;
    for (uint32_t i = 0; i < read->record->links.count; i++) {
        const uint32_t source = read->record->links.items[i].source;
        const uint32_t index = w->read.entities[source];
        const qn_entity handle = qn_version_target(read, i);
        const uint32_t parent = qn_index_of(w, handle);
        if (read->parent_links[source] != i || index >= qn_version_count(&w->recorded) ||
            qn_version_parent(&w->recorded, index) != handle ||
            !qn_entity_at(w, parent)->reordered) {
            continue;
        }
        const uint32_t last = qn_map_get(&w->positions, handle);
        if (last != QN_NO_INDEX && w->recorded.parent_links[index] < last) {
            fail_clash(w, parent, "ChildOf");
        }
        qn_write_back_note(w, &w->positions, handle, w->recorded.parent_links[index]);
    }
    qn_map_free(w->load->heap, &w->positions);
}

static void check_change(qn_write_back *w, const qn_found_change *change) {
    const uint32_t index = change->index;
    const qn_scene_entity *entity = qn_entity_at(w, index);
    if (entity->is_new) {
        return;
    }
    if (index != QN_NO_INDEX && entity->read == QN_NO_INDEX) {
        if (change->info != NULL) {
            qn_write_back_fail(w, index, change->info->name, QN_ERROR_CONFLICT,
                               "the world has changed this, but the file has dropped the entity");
        }
    } else if (change->kind == QN_SCENE_DESPAWN) {
        check_despawn(w, index);
    } else if (change->info == w->child_of) {
        if (change->kind != QN_SCENE_REORDER) {
            check_move(w, index);
        }
    } else if (!change->info->is.relation) {
        check_value(w, index, change->info);
    } else if (&w->changes.items[qn_map_get(&w->changed, qn_change_key(index, change->info))] ==
               change) {
        check_links(w, index, change->info);
    }
}

typedef struct reference_count {
    qn_write_back *w;
    size_t dropped;
} reference_count;

// NOLINTNEXTLINE(readability-non-const-parameter)
static void count_if_dropped(qn_entity *reference, void *context) {
    reference_count *count = context;
    count->dropped += qn_entity_at(count->w, qn_index_of(count->w, *reference))->dropped;
}

// How many of a value's references are to entities that the write-back drops.
static size_t count_dropped(qn_write_back *w, qn_typed value) {
    reference_count count = {w, 0};
    if (value.type != NULL && (value.type->traits & QN_TRAIT_ENTITIES) != 0) {
        qn_value_visit_entities(value.type, (void *)value.data, count_if_dropped, &count);
    }
    return count.dropped;
}

static size_t count_dropped_in_links(qn_write_back *w, qn_counterpart source,
                                     const qn_component_info *relation) {
    qn_link_listing *links = &w->listings[0];
    reference_count count = {w, 0};
    if (qn_counterpart_links(source, relation, links)) {
        for (uint32_t i = 0; i < links->count; i++) {
            count_if_dropped(&links->items[i].target, &count);
            count.dropped += count_dropped(w, links->items[i].data);
        }
    }
    return count.dropped;
}

static void fail_new_reference(qn_write_back *w, uint32_t index, const char *subject) {
    qn_write_back_fail(w, index, subject, QN_ERROR_CONFLICT,
                       "the file has made this refer to an entity that the world has despawned");
}

// The limit on a type's depth bounds the recursion.
static void check_new_references(qn_write_back *w, uint32_t index, const qn_type *shape,
                                 qn_value_history value, const qn_field_label *label) {
    if (shape->kind != QN_KIND_STRUCT) {
        if (count_dropped(w, value.read) > count_dropped(w, value.recorded)) {
            fail_new_reference(w, index, label->text);
        }
        return;
    }
    for (size_t i = 0; i < shape->count; i++) {
        const qn_field *field = &shape->fields[i];
        const qn_value_history part = {.recorded = qn_typed_field(value.recorded, shape, field),
                                       .read = qn_typed_field(value.read, shape, field)};
        const qn_field_label longer = qn_label_with(label, field->name);
        check_new_references(w, index, field->type, part, &longer);
    }
}

// The save would put null where the files' edit has just named a dropped entity, and so lose that.
static void check_referrer(qn_write_back *w, uint32_t index) {
    const qn_counterpart read = qn_as_read(w, index);
    const qn_counterpart recorded = qn_as_recorded(w, index);
    const qn_range values = qn_version_values(read.version, read.index);
    for (uint32_t i = values.first; i < values.end; i++) {
        const qn_component_info *info = qn_version_component(read.version, i);
        if (info != NULL && (info->type->traits & QN_TRAIT_ENTITIES) != 0) {
            const qn_value_history value = {.recorded = qn_counterpart_value(recorded, info),
                                            .read = qn_version_value(read.version, i)};
            const qn_field_label label = qn_label_of(info->name);
            check_new_references(w, index, info->type, value, &label);
        }
    }
    for (uint32_t i = 0; index != QN_NO_INDEX && i < w->relations.count; i++) {
        const qn_component_info *relation = w->relations.items[i];
        if (count_dropped_in_links(w, read, relation) >
            count_dropped_in_links(w, recorded, relation)) {
            fail_new_reference(w, index, relation->name);
        }
    }
}

static void check_referrers(qn_write_back *w) {
    bool drops_any = false;
    for (uint32_t i = 0; i < w->changes.count; i++) {
        drops_any |= w->changes.items[i].kind == QN_SCENE_DESPAWN;
    }
    if (!drops_any) {
        return;
    }
    for (uint32_t i = 0; i < w->entities.count; i++) {
        const qn_scene_entity *entity = qn_entity_at(w, i);
        if (entity->read != QN_NO_INDEX && !entity->dropped) {
            check_referrer(w, i);
        }
    }
    check_referrer(w, QN_NO_INDEX);
}

bool qn_merge_with_files(qn_write_back *w) {
    if (!qn_reading_open(w, &w->read)) {
        return false;
    }
    w->files_changed = have_files_changed(w->recorded.record, &w->read.record);
    if (!match_entities(w)) {
        return false;
    }
    if (w->files_changed) {
        for (uint32_t i = 0; i < w->changes.count; i++) {
            check_change(w, &w->changes.items[i]);
        }
        check_orders(w);
        check_referrers(w);
    }
    return !qn_load_failed(w->load);
}
