// Deciding which entities a patch keeps and which it spawns.
#ifndef QUOIN_SCENE_APPLY_ENTITIES_H
#define QUOIN_SCENE_APPLY_ENTITIES_H

#include "scene/apply/patch.h"

// Decides each entity's outcome, and gives it its handle. Matching glTF nodes reads the new record.
bool qn_patch_entities(qn_scene_patch *patch);

// The same once `matching` is filled in. `targets` is null but for entities that are there already
// though the old record lacks them.
bool qn_patch_matched_entities(qn_scene_patch *patch);

#endif
