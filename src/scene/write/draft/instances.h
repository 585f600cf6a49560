// Adding a live prefab's instance to a scene as `from` with overrides.
//
// A nested file's top-level entity becomes the child of the one that has `from`. So the instance
// gets a holder, which takes its place among its siblings, and which the write-back spawns.
#ifndef QUOIN_SCENE_WRITE_DRAFT_INSTANCES_H
#define QUOIN_SCENE_WRITE_DRAFT_INSTANCES_H

#include "scene/write/state.h"

// Adds the holder and the parts, if the entity is the root of an instance that the scene can nest
// and overrides can describe. Otherwise it returns false, and the entity is one like any other.
bool qn_add_instance(qn_write_back *w, qn_entity root);

// Whether it is the root of an instance that was added so.
bool qn_is_instance_root(qn_write_back *w, uint32_t index);

uint32_t qn_instance_root(qn_write_back *w, uint32_t holder);

// What stands for an entity among its siblings: its holder if it is such a root, or else itself.
uint32_t qn_outermost(qn_write_back *w, uint32_t index);

#endif
