// Deciding which components and resources to add, write and remove.
#ifndef QUOIN_SCENE_APPLY_COMPONENTS_H
#define QUOIN_SCENE_APPLY_COMPONENTS_H

#include "scene/apply/patch.h"

bool qn_patch_components(qn_scene_patch *patch);

bool qn_patch_resources(qn_scene_patch *patch);

#endif
