#include "scene/write/verify.h"
#include "scene/match/records.h"
#include "scene/write/draft/instances.h"
#include "scene/write/plan/changes.h"
#include "scene/write/plan/reading.h"

typedef struct verifier {
    qn_write_back *w;
    qn_file_reading *written;
} verifier;

static void pair(const verifier *v, uint32_t own, uint32_t index) {
    qn_scene_entity *entity = qn_entity_at(v->w, index);
    if (v->written->entities[own] == QN_NO_INDEX && entity->written == QN_NO_INDEX) {
        entity->written = own;
        qn_reading_identify(v->w, v->written, own, index);
    }
}

// The document's depth and the limit on nesting bound the recursion.
static uint32_t find_by_path(const verifier *v, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(v->w, index);
    if (entity->written != QN_NO_INDEX) {
        return entity->written;
    }
    const uint32_t holder =
        entity->holder != QN_NO_INDEX ? find_by_path(v, entity->holder) : QN_NO_INDEX;
    if (holder == QN_NO_INDEX && entity->holder != QN_NO_INDEX) {
        return QN_NO_INDEX;
    }
    const uint32_t own = qn_keys_child(&v->written->record.keys, holder, entity->key);
    if (own != QN_NO_INDEX) {
        pair(v, own, index);
    }
    return entity->written;
}

// An edit of a nested file reaches its other uses too, which are matched as by a reload.
static bool match_other_uses(const verifier *v) {
    qn_write_back *w = v->w;
    qn_matching matching;
    if (!qn_match_records(w->load, &w->read.record, &v->written->record, &matching)) {
        return false;
    }
    for (uint32_t i = 0; i < qn_version_count(&v->written->version); i++) {
        const uint32_t read = matching.old_of[i];
        if (read != QN_NO_INDEX && !qn_entity_at(w, w->read.entities[read])->dropped) {
            pair(v, i, w->read.entities[read]);
        }
    }
    return true;
}

static bool match_entities(const verifier *v) {
    qn_write_back *w = v->w;
    const uint32_t count = qn_version_count(&v->written->version);
    bool keeps_order = !w->structure_changed && count == qn_version_count(&w->read.version);
    for (uint32_t i = 0; i < w->changes.count; i++) {
        keeps_order &= w->changes.items[i].info != w->child_of;
    }
    for (uint32_t i = 0; i < w->entities.count; i++) {
        const qn_scene_entity *entity = qn_entity_at(w, i);
        if (!qn_will_be_listed(entity)) {
            continue;
        }
        if (keeps_order) {
            pair(v, entity->read, i);
        } else {
            find_by_path(v, i);
        }
    }
    if (w->edits_nested && !match_other_uses(v)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (v->written->entities[i] != QN_NO_INDEX) {
            continue;
        }
        const qn_keys *keys = &v->written->record.keys;
        if (!w->edits_nested) {
            return qn_load_fail(w->load, QN_NOWHERE, QN_ERROR_INVALID,
                                "the save would add '%.100s', which the world lacks%s",
                                qn_keys_text(keys, qn_keys_at(keys, i)->key),
                                w->adds_instances ? "; reload its prefab first" : "");
        }
        const uint32_t index = qn_write_back_add(w, 0);
        if (index == QN_NO_INDEX) {
            return false;
        }
        pair(v, i, index);
    }
    return true;
}

static void fail_change(const verifier *v, uint32_t index, const char *subject) {
    qn_write_back_fail(v->w, index, subject, QN_ERROR_INVALID,
                       "the file cannot express this as the world has it%s",
                       v->w->edits_nested ? ", or another use of the nested file disagrees" : "");
}

static void fail_side_effect(const verifier *v, uint32_t index, const char *subject) {
    qn_write_back_fail(v->w, index, subject, QN_ERROR_INVALID, "the save would change this too%s",
                       qn_entity_at(v->w, index)->is_part ? "; reload its prefab first" : "");
}

// Whether what the write-back did not mean to change may differ all the same.
static bool may_differ(const verifier *v, uint32_t index) {
    // Resources come and go with the files that give them.
    if (index == QN_NO_INDEX) {
        return v->w->edits_nested || v->w->adds_instances || v->w->ends_uses;
    }
    const qn_scene_entity *entity = qn_entity_at(v->w, index);
    return (v->w->edits_nested && entity->is_nested) || entity->from != NULL;
}

static void check_value(const verifier *v, uint32_t index, const qn_component_info *info) {
    qn_write_back *w = v->w;
    const qn_counterpart written = {&v->written->version, qn_entity_at(w, index)->written};
    const qn_counterpart read = qn_as_read(w, index);
    qn_value_history value = {.live = qn_live_value(w, index, info),
                              .written = qn_counterpart_value(written, info)};
    if (qn_counterpart_find(read, info) != QN_NO_INDEX) {
        value.recorded = qn_counterpart_value(qn_as_recorded(w, index), info);
    }
    if (!may_differ(v, index)) {
        value.read = qn_counterpart_value(read, info);
    }
    qn_field_label label = qn_label_of(info->name);
    if ((value.live.type == NULL) != (value.written.type == NULL) ||
        (value.live.type != NULL && qn_find_miswritten(w->world, info->type, value, &label))) {
        fail_change(v, index, label.text);
    }
}

static void check_links(const verifier *v, uint32_t index, const qn_component_info *relation) {
    qn_write_back *w = v->w;
    const qn_scene_entity *entity = qn_entity_at(w, index);
    if (qn_version_list_links(&v->written->version, entity->written, relation, &w->listings[0]) &&
        qn_world_list_links(w->load, entity->entity, relation, &w->listings[1]) &&
        !qn_same_links(w->load, relation, &w->listings[0], &w->listings[1])) {
        fail_change(v, index, relation->name);
    }
}

static void check_changes(const verifier *v) {
    qn_write_back *w = v->w;
    for (uint32_t i = 0; i < w->changes.count; i++) {
        const qn_found_change *change = &w->changes.items[i];
        const uint32_t index = change->index;
        if (change->kind == QN_SCENE_DESPAWN) {
            continue;
        }
        if (index != QN_NO_INDEX && qn_entity_at(w, index)->written == QN_NO_INDEX) {
            fail_change(v, index, NULL);
        } else if (change->info == NULL || change->info == w->child_of ||
                   qn_map_get(&w->changed, qn_change_key(index, change->info)) != i) {
            continue;
        } else if (change->info->is.relation) {
            check_links(v, index, change->info);
        } else {
            check_value(v, index, change->info);
        }
    }
}

// What is there only because another requires it comes and goes with that.
static void check_other_values(const verifier *v, uint32_t index) {
    qn_write_back *w = v->w;
    const qn_version *now = &v->written->version;
    const qn_counterpart written = {now, qn_entity_at(w, index)->written};
    const qn_counterpart read = qn_as_read(w, index);
    const qn_range values = qn_version_values(now, written.index);
    uint32_t found = 0;
    for (uint32_t i = values.first; i < values.end; i++) {
        const qn_component_info *info = qn_version_component(now, i);
        const uint32_t old = info != NULL ? qn_counterpart_find(read, info) : QN_NO_INDEX;
        found += old != QN_NO_INDEX;
        if (info != NULL && !qn_version_is_implied(now, i) &&
            !qn_same_in_versions(now, i, read.version, old) && !qn_is_changed(w, index, info)) {
            fail_side_effect(v, index, info->name);
        }
    }
    const qn_range old_values =
        read.version != NULL ? qn_version_values(read.version, read.index) : (qn_range){0, 0};
    if (found == old_values.end - old_values.first) {
        return;
    }
    for (uint32_t i = old_values.first; i < old_values.end; i++) {
        const qn_component_info *info = qn_version_component(read.version, i);
        if (info != NULL && !qn_version_is_implied(read.version, i) &&
            qn_counterpart_find(written, info) == QN_NO_INDEX && !qn_is_changed(w, index, info)) {
            fail_side_effect(v, index, info->name);
        }
    }
}

static bool has_links(qn_counterpart entity) {
    return entity.version != NULL &&
           entity.version->first_link[entity.index] < entity.version->first_link[entity.index + 1];
}

static void check_other_links(const verifier *v, uint32_t index) {
    qn_write_back *w = v->w;
    const qn_counterpart written = {&v->written->version, qn_entity_at(w, index)->written};
    const qn_counterpart read = qn_as_read(w, index);
    if (!has_links(written) && !has_links(read)) {
        return;
    }
    for (uint32_t i = 0; i < w->relations.count; i++) {
        const qn_component_info *relation = w->relations.items[i];
        // A despawn that is not saved leaves the other end of a symmetric link free to lose it.
        const bool is_dead = !qn_living(w->world, qn_entity_at(w, index)->entity);
        if (qn_is_changed(w, index, relation) || (is_dead && relation->is.symmetric)) {
            continue;
        }
        if (qn_counterpart_links(read, relation, &w->listings[0]) &&
            qn_counterpart_links(written, relation, &w->listings[1]) &&
            !qn_same_links(w->load, relation, &w->listings[0], &w->listings[1])) {
            fail_side_effect(v, index, relation->name);
        }
    }
}

static void check_parent(const verifier *v, uint32_t index) {
    qn_write_back *w = v->w;
    const qn_scene_entity *entity = qn_entity_at(w, index);
    const qn_entity written = qn_version_parent(&v->written->version, entity->written);
    if (entity->moved || (entity->is_new && !entity->is_part)) {
        const uint32_t placed = entity->from != NULL ? qn_instance_root(w, index) : index;
        if (written != qn_target(w->world, qn_entity_at(w, placed)->entity, ChildOf)) {
            fail_change(v, placed, "ChildOf");
        }
    } else if (!may_differ(v, index)) {
        const qn_counterpart read = qn_as_read(w, index);
        if (written != qn_version_parent(read.version, read.index)) {
            fail_side_effect(v, index, "ChildOf");
        }
    }
}

static uint32_t index_as_written(qn_write_back *w, uint32_t index) {
    return qn_entity_at(w, qn_outermost(w, index))->written;
}

static void check_order(const verifier *v, uint32_t index) {
    qn_write_back *w = v->w;
    const qn_scene_entity *parent = qn_entity_at(w, index);
    const bool is_as_read = !parent->order_is_left && !w->files_changed;
    if ((parent->reordered || (parent->gains_child && is_as_read)) &&
        !qn_children_are_in_order(w, index, &v->written->version, index_as_written)) {
        qn_write_back_fail(w, index, "ChildOf", QN_ERROR_INVALID,
                           "the file cannot put its children in this order, as those of a nested "
                           "file keep theirs and come first");
    }
}

static void check_entity(const verifier *v, uint32_t index) {
    const qn_scene_entity *entity = qn_entity_at(v->w, index);
    if (!qn_will_be_listed(entity)) {
        return;
    }
    if (entity->written == QN_NO_INDEX) {
        if (!may_differ(v, index)) {
            fail_side_effect(v, index, NULL);
        }
        return;
    }
    if (!may_differ(v, index)) {
        check_other_values(v, index);
        check_other_links(v, index);
    }
    check_parent(v, index);
    check_order(v, index);
}

bool qn_verify(qn_write_back *w, qn_file_reading *written) {
    const verifier v = {w, written};
    if (!qn_reading_open(w, written) || !match_entities(&v)) {
        return false;
    }
    check_changes(&v);
    for (uint32_t i = 0; i < w->entities.count; i++) {
        check_entity(&v, i);
    }
    check_order(&v, QN_NO_INDEX);
    if (!may_differ(&v, QN_NO_INDEX)) {
        check_other_values(&v, QN_NO_INDEX);
    }
    return !qn_load_failed(w->load);
}
