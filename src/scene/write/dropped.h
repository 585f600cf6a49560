// The entities that write-backs have taken out of a scene's files, in case an undo brings one back.
// They are references in a transient component of the scene's record, which an undo mends. So one
// that is alive has come back, and belongs in the files again. So does a resource that is present.
#ifndef QUOIN_SCENE_WRITE_DROPPED_H
#define QUOIN_SCENE_WRITE_DROPPED_H

#include "scene/write/state.h"

#define QN_REMEMBERED_DROPS 16384

// Snapshots leave it out. Both lists have the oldest first.
QN_COMPONENT(QuoinDropped, (qn_entity, entities, QN_LIST), (uint64_t, resources, QN_LIST));

// The scene's own, or else an empty one.
QuoinDropped qn_scene_drops(const qn_write_back *w);

// Adds the scene's new record to an edit, with the lists as this write-back leaves it.
bool qn_store_record_and_drops(qn_write_back *w, qn_edit *edit, const qn_record *record);

#endif
