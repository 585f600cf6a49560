// A file may state a symmetric link at either end, or at both. The description always has both, so
// that a reload which adds or drops one side finds no change.
#ifndef QUOIN_SCENE_RESOLVE_SYMMETRY_H
#define QUOIN_SCENE_RESOLVE_SYMMETRY_H

#include "scene/resolve/description.h"

// Adds the ways back after all other links, and records a problem where two links contradict each
// other. An entity outside the scene gets its way back from the edit.
void qn_resolve_symmetry(qn_load *load, qn_description *description);

#endif
