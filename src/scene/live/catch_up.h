// Bringing instances back into step after an undo or a redo.
//
// One that takes a reload back does not know the instances that play has spawned since. One that
// brings an instance back gives it as it was: before later reloads, and before a save made it a
// scene's. So while the history has edits, each reload keeps the versions on both its sides, and an
// instance whose edition is not its prefab's is reloaded from the one to the other.
#ifndef QUOIN_SCENE_LIVE_CATCH_UP_H
#define QUOIN_SCENE_LIVE_CATCH_UP_H

#include "scene/live/crowd.h"

// These two do nothing unless the history has edits. The first gives `state` a new edition. False
// once the load has failed.
bool qn_remember_reload(qn_load *load, const qn_instance_group *old, const qn_record *record,
                        qn_prefab_state *state);
bool qn_remember_saved_instance(qn_load *load, qn_scene scene, qn_entity root);

// For a world that makes changes at once. What fails here is tried again by the next call.
qn_status qn_instances_catch_up(qn_world *world);

#endif
