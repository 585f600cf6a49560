// Which entities have been handed over to a scene and are not in its files yet. Each has a link to
// the scene's record, so a checkpoint, a snapshot or an undo keeps track of that with all else.
#ifndef QUOIN_SCENE_RECORD_ADOPTION_H
#define QUOIN_SCENE_RECORD_ADOPTION_H

#include <quoin/quoin.h>

QN_TAG(QuoinAdoptedBy);

// Whether the world has that relation, as the library registers it.
static inline bool qn_world_has_adoptions(const qn_world *world) {
    const qn_component_info *info = qn_component_get_info(world, QN_ID(QuoinAdoptedBy));
    return info != NULL && info->is.relation && !info->is.many && info->type->size == 0;
}

#endif
