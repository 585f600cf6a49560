#include "scene/apply/components.h"
#include "scene/apply/audience.h"
#include "scene/apply/drop.h"
#include "scene/apply/overrides.h"
#include "scene/apply/values.h"

// One entity, or all the resources.
typedef struct value_holder {
    uint32_t index; // QN_NO_INDEX for the resources
    qn_range now;
    qn_range before;
    const qn_overrides *overrides; // null but for the root of an instance
    qn_value_list values;          // to set
    QN_VECTOR(qn_component) removed;
} value_holder;

static const qn_described_value *value_at(const qn_scene_patch *patch, uint32_t index) {
    return patch->description->values.items + index;
}

static qn_kept_value kept_at(const qn_record *record, uint32_t index) {
    return record->values.items[index];
}

// Null if the world does not have it.
static const void *live_value(const qn_scene_patch *patch, const value_holder *h,
                              qn_component component, size_t size) {
    const qn_world *world = patch->load->world;
    if (h->index == QN_NO_INDEX) {
        return qn_get_resource_id(world, component, size);
    }
    if (patch->outcomes[h->index] != QN_OUTCOME_KEPT) {
        return NULL;
    }
    return qn_get_id(world, patch->targets[h->index], component, size);
}

static void set(qn_scene_patch *patch, value_holder *h, qn_value value, qn_scene_change change) {
    qn_load_push(patch->load, &h->values, value);
    // The report of a spawn covers the new entity's values.
    if (h->index == QN_NO_INDEX || patch->outcomes[h->index] == QN_OUTCOME_KEPT) {
        change.component = value.component;
        qn_patch_add_change(patch, change, h->index);
    }
}

// Whether the file disables the entity in its own right. A saved file gives the tag to all that was
// below an entity that was off, and then says so in QuoinDisabled.
static bool is_own_disabling(const qn_scene_patch *patch, const value_holder *h,
                             qn_component component) {
    if (component.id != QN_ID(Disabled).id) {
        return false;
    }
    for (uint32_t i = h->now.first; i < h->now.end; i++) {
        const qn_type *type = qn_type_at(patch->description, value_at(patch, i)->type)->type;
        if (strcmp(type->name, "QuoinDisabled") == 0) {
            return false;
        }
    }
    return true;
}

static void compare_value(qn_scene_patch *patch, value_holder *h, uint32_t index) {
    const qn_described_value *value = value_at(patch, index);
    const qn_described_type *type = qn_type_at(patch->description, value->type);
    uint32_t old = h->before.first;
    while (old < h->before.end &&
           patch->old_types[kept_at(&patch->old, old).type].now != value->type) {
        old++;
    }
    qn_comparison comparison = {0};
    bool changed =
        old == h->before.end || qn_patch_compare(patch, kept_at(&patch->old, old), value,
                                                 kept_at(&patch->made, index).data, &comparison);
    // Whatever the game has done with a value stands, as long as the file says what it said before.
    if (!changed && !patch->desc->reset) {
        return;
    }
    const void *live = live_value(patch, h, type->component, type->type->size);
    // The file has nothing to say of a value that it has never listed.
    bool never_listed =
        value->implied && (old == h->before.end || kept_at(&patch->old, old).data == QN_NO_INDEX);
    if (qn_overrides_have(h->overrides, type->component.id)) {
        comparison.spared = h->overrides;
    }
    qn_value merged;
    if (live == NULL) {
        set(patch, h, qn_patch_file_value(patch, value), (qn_scene_change){.kind = QN_SCENE_ADD});
    } else if (changed && is_own_disabling(patch, h, type->component)) {
        // It may have the tag only from an ancestor. Giving it again makes it the entity's own.
        qn_load_push(patch->load, &h->values, qn_patch_file_value(patch, value));
    } else if (!never_listed && qn_patch_merge(patch, value, comparison, live, &merged)) {
        const uint64_t fields = qn_patch_changed_fields(patch, merged, live);
        set(patch, h, merged, (qn_scene_change){.kind = QN_SCENE_SET, .fields = fields});
    }
}

static bool was_the_files(const qn_scene_patch *patch, const value_holder *h,
                          const qn_component_info *info) {
    if (qn_overrides_have(h->overrides, info->component.id)) {
        return false;
    }
    for (uint32_t i = h->before.first; i < h->before.end; i++) {
        if (patch->old_types[kept_at(&patch->old, i).type].info == info) {
            return true;
        }
    }
    return false;
}

// Whether a component that the game added requires this one.
static bool game_requires(const qn_scene_patch *patch, const value_holder *h,
                          qn_component component) {
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(patch->load->world, i)) != NULL; i++) {
        for (size_t j = 0; j < info->required_count; j++) {
            if (info->required[j].id == component.id && !was_the_files(patch, h, info) &&
                live_value(patch, h, info->component, info->type->size) != NULL) {
                return true;
            }
        }
    }
    return false;
}

static void remove_if_dropped(qn_scene_patch *patch, value_holder *h, uint32_t index) {
    const qn_old_type *old = &patch->old_types[kept_at(&patch->old, index).type];
    for (uint32_t i = h->now.first; i < h->now.end; i++) {
        if (value_at(patch, i)->type == old->now) {
            return;
        }
    }
    if (old->info == NULL || old->info->is.relation) {
        return;
    }
    const qn_component component = old->info->component;
    if (live_value(patch, h, component, old->info->type->size) == NULL ||
        qn_overrides_have(h->overrides, component.id)) {
        return;
    }
    bool implied = kept_at(&patch->old, index).data == QN_NO_INDEX;
    if (implied && game_requires(patch, h, component)) {
        return;
    }
    if (qn_load_push(patch->load, &h->removed, component)) {
        qn_patch_add_change(
            patch, (qn_scene_change){.kind = QN_SCENE_REMOVE, .component = component}, h->index);
    }
}

// Whether the files give the holder the same values as before, in the same order and to the byte.
// That holds for nearly all in a reload, and is quicker to see than what has changed.
static bool is_as_before(const qn_scene_patch *patch, const value_holder *h) {
    const uint32_t count = h->now.end - h->now.first;
    if (count != h->before.end - h->before.first) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        const qn_kept_value old = kept_at(&patch->old, h->before.first + i);
        const qn_described_value *value = value_at(patch, h->now.first + i);
        if (patch->old_types[old.type].now != value->type ||
            !qn_patch_is_encoded_alike(patch, old, value,
                                       kept_at(&patch->made, h->now.first + i).data)) {
            return false;
        }
    }
    return true;
}

static bool compare_values(qn_scene_patch *patch, value_holder *h) {
    h->values.count = 0;
    h->removed.count = 0;
    if (!patch->desc->reset && is_as_before(patch, h)) {
        return true;
    }
    for (uint32_t i = h->now.first; i < h->now.end; i++) {
        compare_value(patch, h, i);
    }
    for (uint32_t i = h->before.first; i < h->before.end; i++) {
        remove_if_dropped(patch, h, i);
    }
    return !qn_load_failed(patch->load);
}

static bool finish(const qn_scene_patch *patch, const value_holder *h) {
    qn_heap_free(patch->load->heap, h->values.items);
    qn_heap_free(patch->load->heap, h->removed.items);
    return !qn_load_failed(patch->load);
}

bool qn_patch_components(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    const qn_description *description = patch->description;
    qn_dropper dropper = {.patch = patch};
    bool has_audiences = qn_world_has_audiences(load->world);
    value_holder h = {0};
    for (; h.index < description->keys.entries.count; h.index++) {
        if (qn_load_failed(load)) {
            break;
        }
        qn_outcome outcome = patch->outcomes[h.index];
        h.now = qn_values_of(&description->keys, description->first_resource, h.index);
        uint32_t former = patch->matching.old_of[h.index];
        h.before = (qn_range){0, 0};
        if (outcome == QN_OUTCOME_KEPT && former != QN_NO_INDEX) {
            h.before = qn_values_of(&patch->old.keys, patch->old.first_resource, former);
        }
        const qn_patched_root *root = qn_patch_root_at(patch, h.index);
        h.overrides = root != NULL ? &root->state.overrides : NULL;
        if (!qn_outcome_is_alive(outcome) || !compare_values(patch, &h)) {
            continue;
        }
        if (root != NULL && root->is_changed) {
            qn_load_push(load, &h.values,
                         (qn_value){qn_instance_component(), sizeof root->state, &root->state});
        }
        if (has_audiences && outcome == QN_OUTCOME_KEPT &&
            !qn_keep_survivors_audience(&dropper, h.index, &h.values)) {
            break;
        }
        if (h.values.count + h.removed.count > 0 &&
            qn_edit_entity(patch->edit, patch->targets[h.index], h.values.items, h.values.count,
                           h.removed.items, h.removed.count) != QN_OK) {
            qn_load_fail_from_core(
                load, qn_load_enter_file(load, description->entity_places.items[h.index]), NULL);
        }
    }
    qn_dropper_free(&dropper);
    return finish(patch, &h);
}

static qn_status edit_resources(const qn_scene_patch *patch, const value_holder *h) {
    for (uint32_t i = 0; i < h->values.count; i++) {
        qn_status status = qn_edit_resource(patch->edit, h->values.items[i]);
        if (status != QN_OK) {
            return status;
        }
    }
    for (uint32_t i = 0; i < h->removed.count; i++) {
        const qn_component *removed = &h->removed.items[i];
        qn_entity entity = qn_resource_entity_id(patch->load->world, *removed);
        qn_status status = qn_edit_entity(patch->edit, entity, NULL, 0, removed, 1);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

bool qn_patch_resources(qn_scene_patch *patch) {
    value_holder h = {.index = QN_NO_INDEX,
                      .now = {patch->description->first_resource, patch->description->values.count},
                      .before = {patch->old.first_resource, patch->old.values.count}};
    if (compare_values(patch, &h) && edit_resources(patch, &h) != QN_OK) {
        qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    return finish(patch, &h);
}
