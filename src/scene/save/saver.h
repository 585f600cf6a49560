// What the steps of a save share. It borrows a load for its memory and its problems.
#ifndef QUOIN_SCENE_SAVE_SAVER_H
#define QUOIN_SCENE_SAVE_SAVER_H

#include "scene/common/outline.h"
#include "scene/save/emitter.h"

#include <quoin/save.h>

// A registered component or relation, and what the save does with it.
typedef struct qn_saved_kind {
    const qn_component_info *info;
    bool on_entities; // it is saved where a saved entity has it
    bool as_resource; // it is a resource, and saved as one
    bool used;        // a value of it is saved
} qn_saved_kind;

typedef struct qn_saved_slot {
    qn_entity entity; // null unless the slot's entity is saved
    uint32_t index;   // its place in the file
} qn_saved_slot;

// Arrays lie in the load's scratch memory.
typedef struct qn_saver {
    qn_load load;
    qn_world *world;
    qn_scene_save_desc desc;
    qn_emitter out;
    size_t warnings;

    qn_saved_kind *kinds; // sorted by name
    size_t kind_count;
    qn_map kind_by_id;        // from a component's id
    qn_component *components; // space for those of one entity,
    qn_saved_kind **listed;   // and twice over for their kinds, to sort them

    qn_saved_slot *slots;
    size_t slot_count;
    qn_entity *entities; // in the file's order
    qn_outline_item *items;
    uint32_t count;

    qn_char_list path; // the reference being written
    // Whose value is being written: an entity's, or else a resource, or with neither a default.
    qn_entity owner;
    const qn_component_info *component;
} qn_saver;

static inline bool qn_saver_is_whole(const qn_saver *saver) {
    return saver->desc.root == 0 && saver->desc.query == NULL;
}

// The entity's place in the file, or QN_NO_INDEX if it is left out, dead or null.
static inline uint32_t qn_saver_index(const qn_saver *saver, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    bool saved = entity != 0 && slot < saver->slot_count && saver->slots[slot].entity == entity;
    return saved ? saver->slots[slot].index : QN_NO_INDEX;
}

// The kind of the component that has this name, or null.
const qn_saved_kind *qn_saver_find_kind(const qn_saver *saver, const char *name);

// Whether a component that every world has is saved on entities.
static inline bool qn_saver_keeps(const qn_saver *saver, qn_component component) {
    const uint32_t index = qn_map_get(&saver->kind_by_id, component.id);
    assert(index < saver->kind_count);
    return saver->kinds[index].on_entities;
}

// Puts the entity's kinds that are `on_entities` into `listed`, by name, and returns how many.
size_t qn_saver_list_kinds(qn_saver *saver, qn_entity entity);

// Warns "<entity>: <component>: <before><other><after>". Either entity may be null.
void qn_saver_warn(qn_saver *saver, qn_entity entity, const char *component, const char *before,
                   qn_entity other, const char *after);

#endif
