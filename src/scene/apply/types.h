// Registering and migrating a scene's types.
#ifndef QUOIN_SCENE_APPLY_TYPES_H
#define QUOIN_SCENE_APPLY_TYPES_H

#include "scene/apply/patch.h"

// Adds the new and the changed types to the edit, and fills in `old_types`.
bool qn_patch_types(qn_scene_patch *patch);

// The second half of that alone.
bool qn_patch_trace_types(qn_scene_patch *patch);

// Has the commit note which files those types now belong to. It is the last step.
bool qn_patch_claim_types(qn_scene_patch *patch);

#endif
