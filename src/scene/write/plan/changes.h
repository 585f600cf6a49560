// Finding what differs between a scene's record and the world.
#ifndef QUOIN_SCENE_WRITE_PLAN_CHANGES_H
#define QUOIN_SCENE_WRITE_PLAN_CHANGES_H

#include "scene/write/state.h"

// Lists the changes that the write-back's descriptor chooses. A new entity has a spawn, and then a
// change for each value and link that it needs.
bool qn_find_changes(qn_write_back *w);

// Adds those of one live entity's own values and links, or of the resources, chosen or not.
bool qn_find_changes_of(qn_write_back *w, uint32_t index);

// Whether the live children of an entity, which are in a version under that parent too, are there
// in the same order. `index_in` gives an entity's index in the version, or QN_NO_INDEX.
bool qn_children_are_in_order(qn_write_back *w, uint32_t parent, const qn_version *version,
                              uint32_t (*index_in)(qn_write_back *w, uint32_t index));
bool qn_children_are_as_recorded(qn_write_back *w, uint32_t parent);

#endif
