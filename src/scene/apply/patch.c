#include "scene/apply/patch.h"

qn_entity qn_patch_old_target(const qn_scene_patch *patch, uint32_t target) {
    const qn_record *old = &patch->old;
    if (target < old->keys.entries.count) {
        return qn_keys_at(&old->keys, target)->entity;
    }
    target -= old->keys.entries.count;
    return target < old->bindings.count ? old->bindings.items[target].entity : patch->desc->under;
}

qn_entity qn_patch_target(const qn_scene_patch *patch, uint32_t target) {
    return target == QN_TARGET_HOST ? patch->desc->under : patch->targets[target];
}

bool qn_patch_is_gone(const qn_scene_patch *patch, uint32_t target) {
    if (target < patch->description->keys.entries.count) {
        return patch->outcomes[target] == QN_OUTCOME_DEAD ||
               patch->outcomes[target] == QN_OUTCOME_UNBORN;
    }
    qn_entity outsider = qn_patch_target(patch, target);
    return outsider != 0 && !qn_alive(patch->load->world, outsider);
}

uint32_t qn_patch_link_target(const qn_scene_patch *patch, const qn_described_link *link) {
    const qn_description *description = patch->description;
    if (link->target < description->keys.entries.count || link->target == QN_TARGET_HOST) {
        return link->target;
    }
    // The target is a binding. Only a ChildOf link has somewhere else to go if that leads nowhere.
    if (link != qn_described_link_at(description, patch->parent_links[link->source])) {
        return link->target;
    }
    bool leads_nowhere = patch->targets[link->target] == 0 ||
                         (patch->desc->reset && qn_patch_is_gone(patch, link->target));
    if (!leads_nowhere) {
        return link->target;
    }
    uint32_t parent = qn_keys_at(&description->keys, link->source)->parent;
    return parent != QN_NO_INDEX ? parent : QN_TARGET_HOST;
}

// The report is given after the load's scratch memory, and the old record, have gone.
void qn_patch_add_change(qn_scene_patch *patch, qn_scene_change change, uint32_t index) {
    qn_load *load = patch->load;
    const qn_keys *keys = &patch->description->keys;
    if (patch->desc->on_change == NULL) {
        return;
    }
    if (index != QN_NO_INDEX) {
        change.entity = patch->targets[index];
        change.key = qn_keys_text(keys, qn_keys_at(keys, index)->key);
    } else if (change.key != NULL) {
        change.key = qn_load_copy_text(load, &patch->description->pool.memory, change.key,
                                       strlen(change.key));
    }
    if (change.component.id != 0) {
        change.component = qn_component_get_info(load->world, change.component)->component;
    }
    qn_load_push(load, &patch->changes, change);
}

void qn_patch_report(const qn_scene_patch *patch) {
    for (size_t i = 0; i < patch->changes.count; i++) {
        patch->desc->on_change(patch->changes.items + i, patch->desc->context);
    }
}

void qn_patch_free(qn_scene_patch *patch) {
    const qn_world *world = patch->load->world;
    if (patch->edit != NULL) {
        qn_edit_cancel(patch->edit);
    }
    qn_heap_free(qn_world_heap(world), patch->changes.items);
    qn_heap_free(qn_world_heap(world), patch->claimed.items);
    qn_heap_free(qn_world_heap(world), patch->made.bindings.items);
    qn_heap_free(qn_world_heap(world), patch->made.types.items);
    qn_heap_free(qn_world_heap(world), patch->made.values.items);
    qn_heap_free(qn_world_heap(world), patch->made.links.items);
    qn_heap_free(qn_world_heap(world), patch->made.data.items);
}
