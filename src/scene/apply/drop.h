// Despawning the entities that a file has dropped, without what hangs on them.
#ifndef QUOIN_SCENE_APPLY_DROP_H
#define QUOIN_SCENE_APPLY_DROP_H

#include "scene/apply/audience.h"
#include "scene/apply/patch.h"
#include "scene/common/sorted.h"

// A child that outlives its parent.
typedef struct qn_orphan {
    qn_entity entity;
    qn_entity ancestor; // the nearest that survives, or null
} qn_orphan;

typedef struct qn_dropper {
    qn_scene_patch *patch;
    qn_sorted_list by_handle; // the record's entities, sorted; made when first needed
    QN_VECTOR(qn_orphan) orphans;
} qn_dropper;

// It must come before any other change of links.
bool qn_drop_entities(qn_dropper *dropper);
void qn_dropper_free(const qn_dropper *dropper);

// An orphan keeps the audience that the dropped entities gave it. For one of the scene's own that
// the game has put there, or whose parent the file has replaced, this adds what it needs to the
// `values` that are about to be set on it, since an edit takes an entity's values only once. It
// must come before qn_drop_entities.
bool qn_keep_survivors_audience(qn_dropper *dropper, uint32_t index, qn_value_list *values);

// A live entity's index in the description, or QN_NO_INDEX if it is not one of the scene's.
uint32_t qn_index_of_survivor(qn_dropper *dropper, qn_entity entity);

#endif
