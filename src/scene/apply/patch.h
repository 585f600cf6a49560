// Turning the difference between a description and a record into an edit of the world. A first load
// is the same with an empty record, and unloading the same with an empty description.
//
// Each step returns false once the load has failed.
#ifndef QUOIN_SCENE_APPLY_PATCH_H
#define QUOIN_SCENE_APPLY_PATCH_H

#include "scene/match/records.h"
#include "scene/resolve/description.h"

// What becomes of one of the description's entities.
typedef enum qn_fate {
    QN_FATE_SPAWNED,
    QN_FATE_KEPT,   // the record has it too, unless it was recognised; see last_save.h
    QN_FATE_DEAD,   // the game despawned it
    QN_FATE_UNBORN, // it is new, but its parent is not there
} qn_fate;

// What has become of one of the record's types.
typedef struct qn_old_type {
    const qn_component_info *info; // null if the world lacks it
    uint32_t now;                  // its index in the description, or QN_NO_INDEX
    bool same;                     // it is still encoded alike
    const qn_type *decoded;        // made when first needed
} qn_old_type;

typedef struct qn_stage {
    qn_load *load;
    qn_description *description;
    const qn_scene_desc *desc;
    qn_scene scene; // null for a first load and for a prefab
    qn_record old;  // borrowed
    qn_record made; // its texts and keys are the description's
    qn_edit *edit;
    qn_matching matching;
    uint8_t *fates;
    bool any_unborn;
    qn_entity *targets;
    uint32_t *parent_links; // by entity: its ChildOf link
    qn_old_type *old_types;
    qn_list old_values; // made when first needed; see stage_misfits.c
    qn_list changes;    // qn_scene_change, if anyone listens
} qn_stage;

// Begins the edit, with the types, and looks up the bindings. It goes on after earlier problems, to
// find those that only the world shows.
bool qn_stage_begin(qn_stage *stage);
// Makes the new record, but for its handles. It must come before references are translated.
bool qn_stage_record(qn_stage *stage);
// Decides each entity's fate, and gives it its handle. Matching glTF nodes reads the new record.
bool qn_stage_entities(qn_stage *stage);
// Turns the placeholders of these values, or of all the links, into `targets`.
void qn_stage_translate(const qn_stage *stage, qn_range values);
void qn_stage_translate_links(const qn_stage *stage);
bool qn_stage_components(qn_stage *stage);
bool qn_stage_resources(qn_stage *stage);
// Despawns what was dropped, and makes, cuts and orders links.
bool qn_stage_links(qn_stage *stage);

// Tells the listener of the changes, once they have been made.
void qn_stage_report(const qn_stage *stage);
// Cancels the edit, unless it has been taken out.
void qn_stage_free(qn_stage *stage);

// Notes a change for the report. `index` is the entity's in the description, or QN_NO_INDEX.
void qn_stage_note(qn_stage *stage, qn_scene_change change, uint32_t index);

static inline bool qn_is_there(qn_fate fate) {
    return fate == QN_FATE_SPAWNED || fate == QN_FATE_KEPT;
}

// The handle that a target of the record had.
qn_entity qn_stage_old_target(const qn_stage *stage, uint32_t target);

// A link's target. That of a ChildOf link which is bound to null is where nesting would put it.
uint32_t qn_link_target(const qn_stage *stage, const qn_described_link *link);
qn_entity qn_stage_target(const qn_stage *stage, uint32_t target);
// Whether it is an entity that has died, or cannot be spawned.
bool qn_stage_is_gone(const qn_stage *stage, uint32_t target);

// What a file used to say and now says, in one layout. Without `before`, all of it is news.
typedef struct qn_comparison {
    const qn_type *type;
    const char *before;
    const char *after;
} qn_comparison;

// Whether the file has changed a value. `encoded` is where the new record has it.
bool qn_stage_compare(qn_stage *stage, qn_kept_value old, const qn_described_value *value,
                      uint32_t encoded, qn_comparison *comparison);

// Whether a live value is the one that the record has, in the same type.
bool qn_stage_is_as_kept(qn_stage *stage, qn_kept_value old, const qn_type *type, const void *live);

// A waiver for a stage's migrations. It covers values that are the record's, and with `reset`
// whatever the game has made of those.
bool qn_stage_replaces(const qn_unfit_value *misfit, void *stage);

// The file's value, for the world to take.
qn_value qn_stage_give(const qn_stage *stage, const qn_described_value *value);

// The live value with the file's news in it. False if there is nothing to write.
bool qn_stage_merge(const qn_stage *stage, const qn_described_value *value,
                    qn_comparison comparison, const void *live, qn_value *merged);

// What staging the links has found out about each, for putting them in order.
typedef struct qn_link_plan {
    uint32_t former; // the record's link that had the same two ends, or QN_NO_INDEX
    bool wanted;     // it is yet to be made
    bool made;
    bool loosed; // the file has taken its source out of all parents
} qn_link_plan;

bool qn_stage_order(qn_stage *stage, const qn_link_plan *plans);

#endif
