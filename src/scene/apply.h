// Putting a description into a world.
#ifndef QUOIN_SCENE_APPLY_H
#define QUOIN_SCENE_APPLY_H

#include "description.h"
#include "world/edit.h"

// Returns an edit that only needs committing, with the entity of the scene's record. Null if the
// load has any problem, earlier ones included; it still looks for those that only the world shows.
qn_edit *qn_description_stage(qn_load *load, qn_description *description, const qn_scene_desc *desc,
                              qn_entity *record);

#endif
