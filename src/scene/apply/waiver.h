// Which values a migration may drop when the changed type cannot hold them.
//
// If a file gave the value, the new file cannot say the same, so a reload will write or remove it
// and nothing of the game's is lost. That goes for the scene that is being reloaded, and for every
// scene and live prefab that reads the file which describes the type, as their turn is yet to come.
#ifndef QUOIN_SCENE_APPLY_WAIVER_H
#define QUOIN_SCENE_APPLY_WAIVER_H

#include "scene/apply/patch.h"

// A value that a record lists for one of the world's entities or links.
typedef struct qn_given_value {
    qn_instance holder;  // of a scene, it has only the record
    const qn_type *type; // as the record has it
    uint32_t data;       // where the record has it
    bool is_being_reset; // so that what the game has made of it goes too
} qn_given_value;

// For the migration of one type. Fill in the first two.
typedef struct qn_scene_waiver {
    qn_scene_patch *patch;
    const qn_described_type *type;
    bool listed; // the rest is made when first needed
    QN_VECTOR(qn_given_value) values;
    qn_sorted_list by_place;
} qn_scene_waiver;

// For a qn_waiver whose context is a qn_scene_waiver.
bool qn_scene_waiver_covers(const qn_unfit_value *unfit, void *context);
void qn_scene_waiver_free(const qn_scene_waiver *waiver);

#endif
