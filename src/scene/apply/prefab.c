#include "scene/apply/prefab.h"
#include "scene/apply/begin.h"
#include "scene/apply/components.h"
#include "scene/apply/entities.h"
#include "scene/apply/links.h"
#include "scene/apply/values.h"

// Links can be checked only by making them, in an edit that is then cancelled.
bool qn_patch_check_links(const qn_scene_patch *patch) {
    qn_scene_patch trial = {.load = patch->load,
                            .description = patch->description,
                            .desc = patch->desc,
                            .scene = patch->scene,
                            .old = {.files = patch->old.files, .bindings = patch->old.bindings}};
    bool sound = qn_patch_begin(&trial) && qn_patch_entities(&trial) && qn_patch_links(&trial);
    qn_patch_free(&trial);
    return sound;
}

uint32_t qn_patch_find_root(const qn_scene_patch *patch) {
    qn_load *load = patch->load;
    const qn_description *description = patch->description;
    const uint32_t count = description->keys.entries.count;
    uint32_t root = QN_NO_INDEX;
    for (uint32_t i = 0; i < count; i++) {
        if (qn_patch_link_target(patch, qn_described_link_at(description, patch->parent_links[i])) <
            count) {
            continue;
        }
        if (root != QN_NO_INDEX) {
            qn_load_fail(load, qn_load_enter_file(load, description->entity_places.items[i]),
                         QN_ERROR_INVALID,
                         "a prefab has one top-level entity, and '%.100s' is a second",
                         qn_keys_text(&description->keys, qn_keys_at(&description->keys, i)->key));
            return QN_NO_INDEX;
        }
        root = i;
    }
    if (root == QN_NO_INDEX) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                     "a prefab has one top-level entity, and this has none");
    }
    return root;
}

bool qn_patch_prefab_resources(qn_scene_patch *patch) {
    const qn_description *description = patch->description;
    for (uint32_t i = 0; i < description->keys.entries.count; i++) {
        patch->targets[i] = 0;
        qn_keys_at(&description->keys, i)->entity = 0;
        qn_keys_at(&description->keys, i)->unborn = false;
    }
    qn_patch_translate(patch, (qn_range){description->first_resource, description->values.count});
    return qn_patch_resources(patch);
}
