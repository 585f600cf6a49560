// Keeping a child as hidden as it was, when a reload drops the ancestors that made it so.
#ifndef QUOIN_SCENE_APPLY_AUDIENCE_H
#define QUOIN_SCENE_APPLY_AUDIENCE_H

#include "scene/common/load.h"

typedef QN_VECTOR(qn_value) qn_value_list;

// Whether the world has any of the components of <quoin/audience.h>, or a space that a server uses.
bool qn_world_has_audiences(const qn_world *world);

// Adds to `values` what a live entity must have of its own to keep its
// audience without its ancestors below `survivor`, which may be null. A component that is in the
// list already is left as it is there. The values last until the world next changes.
bool qn_keep_audience(qn_load *load, qn_entity entity, qn_entity survivor, qn_value_list *values);

#endif
