// Loading and reloading a live prefab: its types, its resources, its record and all its instances,
// in one edit.
#ifndef QUOIN_SCENE_LIVE_RELOAD_H
#define QUOIN_SCENE_LIVE_RELOAD_H

#include "scene/live/copy.h"
#include "scene/live/crowd.h"

// Either may be null.
typedef struct qn_prefab_copies {
    const qn_prefab_copy *former; // for a load: the record that has left the world
    qn_prefab_copy *next;         // is filled with the new record, whatever then comes of the edit
} qn_prefab_copies;

// Fill in the first three.
typedef struct qn_live_reload {
    qn_scene_patch *patch; // of the prefab itself
    qn_prefab_copies copies;
    qn_scene *scene;           // a load fills it in
    qn_prefab_state state;     // the new one, whose lists are in scratch memory
    qn_instance_groups groups; // the record's own, and then its twins'; none for a load
    qn_crowd crowd;
} qn_live_reload;

// Takes the patch from its description to where its edit can be committed.
bool qn_live_prepare(qn_live_reload *reload);

// After the commit or the failure, and before the patch is freed. It reports the instances'
// changes.
void qn_live_end(qn_live_reload *reload);

#endif
