// Deciding where each entity will stand in the files, and under which key.
#ifndef QUOIN_SCENE_WRITE_PLAN_STRUCTURE_H
#define QUOIN_SCENE_WRITE_PLAN_STRUCTURE_H

#include "scene/write/state.h"

// Gives every entity its scope, parent, holder and key. It fails on a move or a despawn that the
// files which may be edited cannot express.
bool qn_plan_structure(qn_write_back *w);

// Replaces the list with the entities that the files will have under a parent, in the world's
// order.
bool qn_list_children(qn_write_back *w, uint32_t parent, qn_index_list *children);

// Whether the file that brings the entity in may be edited.
bool qn_is_at_hand(qn_write_back *w, uint32_t index);

// The entity's Name, or null.
const char *qn_live_name(qn_write_back *w, uint32_t index);

// Whether any file gives the entity that key.
bool qn_is_given(qn_write_back *w, uint32_t index, const char *key);

#endif
