// Deciding which links to cut and to make.
#ifndef QUOIN_SCENE_APPLY_LINKS_H
#define QUOIN_SCENE_APPLY_LINKS_H

#include "scene/apply/patch.h"

// Despawns what was dropped, and makes, cuts and orders links.
bool qn_patch_links(qn_scene_patch *patch);

#endif
