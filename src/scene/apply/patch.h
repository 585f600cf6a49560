// Turning the difference between a description and a record into an edit of the world. A first load
// is the same with an empty record, and unloading the same with an empty description.
//
// This is the state that the steps share. In order, they are begin, new_record, entities,
// components and links. Each returns false once the load has failed, and cancelling the edit undoes
// them all.
#ifndef QUOIN_SCENE_APPLY_PATCH_H
#define QUOIN_SCENE_APPLY_PATCH_H

#include "scene/common/sorted.h"
#include "scene/match/matching.h"
#include "scene/record/instance.h"
#include "scene/record/type_owners.h"
#include "scene/resolve/description.h"

// What becomes of one of the description's entities.
typedef enum qn_outcome {
    QN_OUTCOME_SPAWNED,
    QN_OUTCOME_KEPT,   // the record has it too, unless it was recognised; see entities.c
    QN_OUTCOME_DEAD,   // the game despawned it
    QN_OUTCOME_UNBORN, // it is new, but its parent is not there
} qn_outcome;

// What has become of one of the record's types.
typedef struct qn_old_type {
    const qn_component_info *info; // null if the world lacks it
    uint32_t now;                  // its index in the description, or QN_NO_INDEX
    bool same;                     // it is still encoded alike
    const qn_type *decoded;        // made when first needed
} qn_old_type;

// The root of one instance, in a patch of a live prefab's instances; see live/crowd.h.
typedef struct qn_patched_root {
    qn_instance_state state; // as it is to become
    bool is_changed;
} qn_patched_root;

// A type that the patch defines or migrates, and its file before and after.
typedef struct qn_claimed_type {
    qn_type_owner before;
    qn_type_owner after;
} qn_claimed_type;

typedef struct qn_scene_patch {
    qn_load *load;
    qn_description *description;
    const qn_scene_desc *desc;
    qn_scene scene; // null for a first load and for a prefab that is not live
    qn_record old;  // borrowed
    qn_record made; // its texts and keys are the description's
    qn_edit *edit;
    qn_matching matching;
    uint8_t *outcomes; // qn_outcome, by entity
    bool any_unborn;
    qn_entity *targets;     // by target: its handle
    uint32_t *parent_links; // by entity: its ChildOf link
    qn_old_type *old_types; // by the old record's type
    QN_VECTOR(qn_claimed_type) claimed;
    QN_VECTOR(qn_scene_change) changes; // if anyone listens
    // If set, a field with references stays as it is wherever this finds the file's no different.
    bool (*is_as_good)(const qn_world *world, const qn_type *type, const void *live,
                       const void *from_file);

    // If the entities are instances of a live prefab, each takes `instance_size` of them in a row.
    qn_patched_root *roots; // by instance; otherwise null
    uint32_t instance_size;
    uint32_t root_index; // within an instance
} qn_scene_patch;

// Null unless that entity is the root of an instance.
static inline const qn_patched_root *qn_patch_root_at(const qn_scene_patch *patch, uint32_t index) {
    if (patch->roots == NULL || index % patch->instance_size != patch->root_index) {
        return NULL;
    }
    return &patch->roots[index / patch->instance_size];
}

// Tells the listener of the changes, once they have been made.
void qn_patch_report(const qn_scene_patch *patch);
// Cancels the edit, unless it has been taken out.
void qn_patch_free(qn_scene_patch *patch);

// Notes a change for the report. `index` is the entity's in the description, or QN_NO_INDEX.
void qn_patch_add_change(qn_scene_patch *patch, qn_scene_change change, uint32_t index);

static inline bool qn_outcome_is_alive(qn_outcome outcome) {
    return outcome == QN_OUTCOME_SPAWNED || outcome == QN_OUTCOME_KEPT;
}

// The handle that a target of the record had.
qn_entity qn_patch_old_target(const qn_scene_patch *patch, uint32_t target);

// A link's target. That of a ChildOf link which is bound to null is where nesting would put it.
uint32_t qn_patch_link_target(const qn_scene_patch *patch, const qn_described_link *link);
qn_entity qn_patch_target(const qn_scene_patch *patch, uint32_t target);
// Whether it is an entity that has died, or cannot be spawned.
bool qn_patch_is_gone(const qn_scene_patch *patch, uint32_t target);

#endif
