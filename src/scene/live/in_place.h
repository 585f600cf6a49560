// A shortcut for the commonest edit of a live prefab, which changes only numbers and other plain
// fields. The change is worked out once, and then written into each instance where it lies. The
// world ends up as crowd.h would leave it.
#ifndef QUOIN_SCENE_LIVE_IN_PLACE_H
#define QUOIN_SCENE_LIVE_IN_PLACE_H

#include "scene/live/crowd.h"

// False if the edit is not of that kind. Otherwise it adds the writes to the prefab's patch, and
// lists in the group only the instances that need more: those that have lost a changed component.
bool qn_patch_in_place(qn_scene_patch *patch, const qn_prefab_state *state,
                       qn_instance_group *group);

#endif
