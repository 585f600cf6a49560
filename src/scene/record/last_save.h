// What the last save over a scene's file held. The save gives the scene a new record, but a
// checkpoint or a snapshot can bring the old one back while the file stays new. A reload would then
// spawn again what the game had spawned. So the world keeps this beside its state, out of their
// reach.
#ifndef QUOIN_SCENE_RECORD_LAST_SAVE_H
#define QUOIN_SCENE_RECORD_LAST_SAVE_H

#include "scene/record/record.h"

typedef struct qn_last_save qn_last_save;

// Copies the record that a save is about to give the scene. Null once the load has failed.
qn_last_save *qn_last_save_create(qn_load *load, qn_scene scene, const qn_record *record);

// Hands it to the world, in place of an earlier one of that file.
void qn_last_save_keep(const qn_world *world, qn_last_save *save);
void qn_last_save_destroy(const qn_world *world, qn_last_save *save);

// Whether the last save over the scene's file held this entity.
bool qn_last_save_lists(const qn_world *world, qn_scene scene, const qn_record *record,
                        qn_entity entity);

// The last save over the scene's file, or null.
const qn_last_save *qn_last_save_find(const qn_world *world, qn_scene scene,
                                      const qn_record *record);

// The record that the save gave the scene.
const qn_record *qn_last_save_record(const qn_last_save *save);

// For each of `indexes` in that record, puts the saved entity into `entities` if it is still in the
// world. The other places, and those of QN_NO_INDEX, are left alone.
bool qn_last_save_locate(qn_load *load, const qn_last_save *save, const uint32_t *indexes,
                         uint32_t count, qn_entity *entities);

#endif
