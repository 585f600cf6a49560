// The steps by which a prefab's patch differs from a scene's. It spawns nothing.
#ifndef QUOIN_SCENE_APPLY_PREFAB_H
#define QUOIN_SCENE_APPLY_PREFAB_H

#include "scene/apply/patch.h"

// Whether the description's links can be made. It comes before qn_patch_begin.
bool qn_patch_check_links(const qn_scene_patch *patch);

// The index of the one top-level entity, or QN_NO_INDEX after a problem.
uint32_t qn_patch_find_root(const qn_scene_patch *patch);

// Sets the resources, once the new record is made. Their references to its entities are null.
bool qn_patch_prefab_resources(qn_scene_patch *patch);

// A template wants the root first, so that changes places with the first entity.
static inline uint32_t qn_root_first(uint32_t index, uint32_t root) {
    if (index == root) {
        return 0;
    }
    return index == 0 ? root : index;
}

#endif
