// Finding the entities that a write-back adds to the files.
#ifndef QUOIN_SCENE_WRITE_PLAN_ADOPTION_H
#define QUOIN_SCENE_WRITE_PLAN_ADOPTION_H

#include "scene/write/state.h"

// Adds those that are adopted and chosen, with all that is below them, and those that an undo has
// brought back.
bool qn_find_adopted(qn_write_back *w);

#endif
