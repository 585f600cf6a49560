// The first step of a patch: its memory, its bindings, its edit and its types.
#ifndef QUOIN_SCENE_APPLY_BEGIN_H
#define QUOIN_SCENE_APPLY_BEGIN_H

#include "scene/apply/patch.h"

// Begins the edit, with the types, and looks up the bindings. It goes on after earlier problems, to
// find those that only the world shows.
bool qn_patch_begin(qn_scene_patch *patch);

// The same for a patch that shares the edit, the types and the bindings of one that has begun.
bool qn_patch_begin_beside(qn_scene_patch *patch, const qn_scene_patch *first);

#endif
