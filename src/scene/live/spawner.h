// Spawning a live prefab as the world's record has it at that moment.
//
// The record may change at any time without a call here: by a watcher's reload, a restore or an
// undo. So each spawn compares it with the copy that the template was made from. If the record has
// left the world, the next spawn brings that copy in with it.
#ifndef QUOIN_SCENE_LIVE_SPAWNER_H
#define QUOIN_SCENE_LIVE_SPAWNER_H

#include "scene/live/copy.h"

typedef struct qn_prefab_spawner {
    qn_world *world;
    qn_scene scene;   // where the record was last seen
    bool is_in_world; // as of the last qn_spawner_catch_up
    qn_prefab_copy copy;
    uint64_t revision; // of the world's components, when they were last seen to fit

    // Made from the copy when first needed.
    qn_template *compiled;
    qn_template *founding;  // for the spawn that brings the record in
    qn_instance_state mark; // of the next root, with placeholders for its members
} qn_prefab_spawner;

// The template to spawn, which owns the spawner. That has no copy yet. Null after reporting.
qn_template *qn_spawner_create(qn_world *world, qn_prefab_spawner **spawner);

// Follows the record that a load of `desc` would have made, if the world has one.
qn_status qn_spawner_attach(qn_prefab_spawner *spawner, const qn_scene_desc *desc);

// Follows that record, and takes over a copy of it.
void qn_spawner_take(qn_prefab_spawner *spawner, qn_scene scene, qn_prefab_copy *copy);

// Finds the record, and copies it if it has changed.
qn_status qn_spawner_catch_up(qn_prefab_spawner *spawner);

// What a spawn would make now. Null after reporting.
qn_template *qn_spawner_template(qn_prefab_spawner *spawner);

#endif
