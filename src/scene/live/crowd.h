// Reloading many instances of a prefab as if they were one scene.
//
// The old record and the new description are each repeated once an instance. The steps of a scene's
// reload then run over those, so the rules are the same by construction, and instances that the
// game has hung on one another are seen together.
#ifndef QUOIN_SCENE_LIVE_CROWD_H
#define QUOIN_SCENE_LIVE_CROWD_H

#include "scene/apply/patch.h"

typedef QN_VECTOR(qn_entity) qn_entity_list;

// The instances that one record describes. Its lists are the world's.
typedef struct qn_instance_group {
    qn_scene scene;
    qn_record record;
    qn_prefab_state state;
    qn_matching matching; // of its keys with the new ones
    qn_entity_list roots;
} qn_instance_group;

typedef QN_VECTOR(qn_instance_group) qn_instance_groups;

// Adds the roots of the record's instances: all, or only those of the edition that the group has.
bool qn_group_list_roots(qn_load *load, qn_instance_group *group, bool of_its_edition);

// A crowd needs them in the order that this gives.
bool qn_group_sort_roots(qn_load *load, const qn_instance_group *group);

typedef struct qn_crowd {
    qn_description description;
    qn_scene_patch patch; // whose old record is its own
} qn_crowd;

// Adds the instances' changes to the edit of the prefab's patch, whose new state is `state`. They
// all become instances of the first group's record. The crowd must be zeroed.
bool qn_crowd_patch(qn_crowd *crowd, const qn_scene_patch *prefab, const qn_prefab_state *state,
                    const qn_instance_groups *groups);

// It takes one that is still zeroed. It must come before the prefab's description is freed.
void qn_crowd_free(qn_crowd *crowd);

#endif
