// The record of a loaded scene: an ordinary component on a hidden entity, which the host owns.
#ifndef QUOIN_SCENE_INSTANCE_H
#define QUOIN_SCENE_INSTANCE_H

#include "keys.h"
#include "world/edit.h"

// Adds the record to an edit, and returns its entity. Null if a call into the core failed.
qn_entity qn_instance_record(qn_world *world, qn_edit *edit, const char *path, qn_entity host,
                             const qn_keys *keys);

// Whether only the library may set the component.
bool qn_instance_reserves(qn_component component);

#endif
