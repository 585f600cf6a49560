// What live prefabs must remember for as long as the history has edits. It lies with the history,
// outside the world's state.
#ifndef QUOIN_SCENE_LIVE_PAST_H
#define QUOIN_SCENE_LIVE_PAST_H

#include "scene/live/copy.h"
#include "sdk/history.h"

#define QN_KEPT_PREFAB_VERSIONS 256

// An entity that an instance lost when it caught up.
typedef struct qn_lost_member {
    qn_entity root;
    qn_member member;
} qn_lost_member;

// An instance that a save has made a scene's.
typedef struct qn_saved_instance {
    qn_scene scene;
    qn_entity root;
} qn_saved_instance;

typedef struct qn_live_past {
    qn_history_follower follower;
    qn_prefab_types types;
    QN_VECTOR(qn_prefab_copy) versions; // the least recently kept first
    QN_VECTOR(qn_lost_member) lost;
    QN_VECTOR(qn_saved_instance) saved;
} qn_live_past;

// Null if the world has none.
qn_live_past *qn_live_past_of(const qn_world *world);

// Makes it if need be. Null if the history has no edits, and once the load has failed.
qn_live_past *qn_live_past_open(qn_load *load, qn_status (*settle)(qn_world *world,
                                                                   qn_history_follower *follower));

bool qn_live_past_keep(qn_load *load, qn_live_past *past, const qn_record *record,
                       const qn_prefab_state *state);

// The index of a version among those kept, or QN_NO_INDEX.
uint32_t qn_live_past_find(const qn_live_past *past, uint64_t source, uint64_t edition);

#endif
