// Mostly the files now say what the world has, so only the record changes. They say more if someone
// else has edited them, if a nested file has other uses, or if an instance has got a holder. That
// much is applied as a reload would apply it.
#include "scene/write/commit.h"
#include "scene/apply/begin.h"
#include "scene/apply/components.h"
#include "scene/apply/entities.h"
#include "scene/apply/links.h"
#include "scene/apply/new_record.h"
#include "scene/apply/values.h"
#include "scene/live/catch_up.h"
#include "scene/record/adoption.h"
#include "scene/record/instance.h"
#include "scene/write/draft/instances.h"
#include "scene/write/dropped.h"

static qn_entity handle_of(qn_write_back *w, uint32_t index) {
    const qn_entity entity = qn_entity_at(w, index)->entity;
    return qn_is_placeholder(entity) ? 0 : entity;
}

static void take_handles(qn_write_back *w, const qn_file_reading *written) {
    const qn_keys *keys = &written->description.keys;
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        qn_keys_at(keys, i)->entity = handle_of(w, written->entities[i]);
        qn_keys_at(keys, i)->unborn = qn_keys_at(keys, i)->entity == 0;
    }
}

static bool take_matching(qn_write_back *w, const qn_file_reading *written, qn_scene_patch *patch) {
    const uint32_t count = qn_version_count(&written->version);
    const uint32_t old_count = qn_version_count(&w->recorded);
    qn_matching *matching = &patch->matching;
    *matching = (qn_matching){QN_SCRATCH(w->load, uint32_t, count),
                              QN_SCRATCH(w->load, uint32_t, old_count), count};
    if (matching->old_of == NULL || matching->new_of == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < old_count; i++) {
        matching->new_of[i] = QN_NO_INDEX;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = written->entities[i];
        matching->old_of[i] = QN_NO_INDEX;
        patch->targets[i] = index < old_count ? 0 : handle_of(w, index);
        if (index < old_count) {
            qn_matching_pair(matching, i, index);
        }
    }
    return true;
}

// A value that is new to the record would be written whole, and lose its fields that are not saved.
// So the patch is shown the live value in its place, and finds nothing to do.
static void spare_value(qn_write_back *w, qn_described_value *value, uint32_t index,
                        const qn_component_info *info) {
    const qn_counterpart recorded = qn_as_recorded(w, index);
    const uint32_t number = qn_counterpart_find(recorded, info);
    const bool was_listed =
        number != QN_NO_INDEX && !qn_version_is_implied(recorded.version, number);
    const bool is_ours =
        qn_entity_at(w, index)->is_new || (!was_listed && qn_is_changed(w, index, info));
    const qn_typed live = is_ours ? qn_live_value(w, index, info) : (qn_typed){0};
    if (live.type != NULL && live.type->size > 0) {
        value->data = (void *)live.data;
    }
}

// The files now have null for an entity that was dropped. The world keeps the dead handle, by which
// an undo finds the reference to mend.
static bool is_as_good(const qn_world *world, const qn_type *type, const void *live,
                       const void *from_file) {
    return qn_same_value(world, type, (qn_typed){type, live}, (qn_typed){type, from_file});
}

static void spare_saved(qn_write_back *w, qn_file_reading *written, qn_scene_patch *patch) {
    qn_description *description = &written->description;
    const uint32_t count = description->keys.entries.count;
    for (uint32_t i = 0; i <= count; i++) {
        const uint32_t own = i < count ? i : QN_NO_INDEX;
        const uint32_t index = i < count ? written->entities[i] : QN_NO_INDEX;
        const qn_range values = qn_version_values(&written->version, own);
        for (uint32_t j = values.first; j < values.end; j++) {
            const qn_component_info *info = qn_version_component(&written->version, j);
            if (info != NULL) {
                spare_value(w, &description->values.items[j], index, info);
            }
        }
    }
    for (uint32_t i = 0; i < description->links.count; i++) {
        qn_described_link *link = qn_described_link_at(description, i);
        const qn_component_info *info = written->version.types[link->value.type].info;
        const qn_entity source = patch->targets[link->source];
        const qn_entity target = qn_patch_target(patch, link->target);
        if (info == NULL || info->type->size == 0 ||
            !qn_is_changed(w, written->entities[link->source], info) ||
            !qn_alive(w->world, target)) {
            continue;
        }
        const void *live =
            qn_get_link_id(w->world, source, info->component, target, info->type->size);
        if (live != NULL) {
            link->value.data = (void *)live;
        }
    }
}

// The scene applies the prefab's file to those entities from now on.
static bool release_instances(qn_write_back *w, qn_edit *edit) {
    const qn_component component = qn_instance_component();
    for (uint32_t i = 0; w->adds_instances && i < w->entities.count; i++) {
        const qn_entity root = qn_entity_at(w, i)->entity;
        if (!qn_is_instance_root(w, i)) {
            continue;
        }
        if (qn_edit_entity(edit, root, NULL, 0, &component, 1) != QN_OK) {
            return qn_load_fail_from_core(w->load, QN_NOWHERE, NULL);
        }
        if (!qn_remember_saved_instance(w->load, w->scene, root)) {
            return false;
        }
    }
    return true;
}

// The patch would despawn the holders that the write-back drops, which is for qn_despawn_vacated.
static bool hide_vacated(qn_write_back *w, qn_scene_patch *patch) {
    qn_keys *keys = &patch->old.keys;
    if (w->vacated.count == 0) {
        return true;
    }
    qn_key *copy = QN_SCRATCH(w->load, qn_key, keys->entries.count);
    if (copy == NULL) {
        return false;
    }
    keys->entries.items = memcpy(copy, keys->entries.items, keys->entries.count * sizeof *copy);
    for (uint32_t i = 0; i < w->vacated.count; i++) {
        qn_keys_at(keys, qn_index_of(w, w->vacated.items[i].entity))->entity = 0;
    }
    return true;
}

static bool follow_files(qn_write_back *w, qn_file_reading *written, qn_scene_patch *patch) {
    if (!hide_vacated(w, patch) || !take_matching(w, written, patch) ||
        !qn_patch_matched_entities(patch)) {
        return false;
    }
    qn_patch_translate(patch, (qn_range){0, patch->description->values.count});
    qn_patch_translate_links(patch);
    spare_saved(w, written, patch);
    // An edit takes each entity once, so a root's own values, which are as saved, are passed over.
    for (uint32_t i = 0; w->adds_instances && i < w->entities.count; i++) {
        if (qn_is_instance_root(w, i)) {
            patch->outcomes[qn_entity_at(w, i)->written] = QN_OUTCOME_DEAD;
        }
    }
    if (!qn_patch_resources(patch) || !qn_patch_components(patch) ||
        !release_instances(w, patch->edit)) {
        return false;
    }
    for (uint32_t i = 0; w->adds_instances && i < w->entities.count; i++) {
        if (qn_is_instance_root(w, i)) {
            patch->outcomes[qn_entity_at(w, i)->written] = QN_OUTCOME_KEPT;
        }
    }
    return qn_patch_links(patch);
}

static bool is_saved_now(qn_write_back *w, qn_entity adopted) {
    if (!qn_has(w->world, adopted, IsResource)) {
        return qn_index_of(w, adopted) != QN_NO_INDEX;
    }
    for (uint32_t i = 0; i < w->new_resources.count; i++) {
        const qn_component resource = w->new_resources.items[i];
        if (qn_resource_entity_id(w->world, resource) == adopted) {
            return qn_is_changed(w, QN_NO_INDEX, qn_component_get_info(w->world, resource));
        }
    }
    return true;
}

static bool end_adoptions(qn_write_back *w, qn_edit *edit) {
    if (!qn_world_has_adoptions(w->world)) {
        return true;
    }
    // The edit cuts each link at once, which would end a walk.
    const qn_link_list list = {QN_ID(QuoinAdoptedBy), w->scene.record, true};
    const size_t count = qn_edit_list(edit, list, NULL, 0);
    qn_entity *adopted = QN_SCRATCH(w->load, qn_entity, count);
    if (adopted == NULL) {
        return false;
    }
    qn_edit_list(edit, list, adopted, count);
    for (size_t i = 0; i < count; i++) {
        if (is_saved_now(w, adopted[i]) &&
            qn_edit_unlink(edit, adopted[i], list.relation, w->scene.record) != QN_OK) {
            return qn_load_fail_from_core(w->load, QN_NOWHERE, NULL);
        }
    }
    return true;
}

bool qn_prepare_commit(qn_write_back *w, qn_file_reading *written, qn_scene_patch *patch) {
    *patch = (qn_scene_patch){.load = w->load,
                              .description = &written->description,
                              .desc = &w->source,
                              .scene = w->scene,
                              .old = *w->recorded.record,
                              .is_as_good = is_as_good};
    if (!qn_patch_begin(patch) || !qn_patch_make_record(patch) || !end_adoptions(w, patch->edit)) {
        return false;
    }
    if (!w->files_changed && !w->edits_nested && !w->adds_instances) {
        take_handles(w, written);
    } else if (!follow_files(w, written, patch)) {
        return false;
    }
    return qn_store_record_and_drops(w, patch->edit, &patch->made);
}
