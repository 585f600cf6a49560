// What a live prefab keeps in the world, all of it in ordinary components.
//
// The prefab is a hidden entity with a scene's record, whose keys have no handles, and with
// QuoinPrefab. The root of each instance has QuoinInstance, which has the handles.
//
// A reload writes these in the same edit as all else. Whatever lies outside the world, such as the
// template or a watcher, is compared with them before it is used. So a checkpoint, a snapshot or an
// undo that puts the components back has put the prefab back, just as it does a scene. Only an undo
// can leave instances of another version; see live/catch_up.h.
#ifndef QUOIN_SCENE_RECORD_INSTANCE_H
#define QUOIN_SCENE_RECORD_INSTANCE_H

#include "scene/record/record.h"

// Snapshots keep these three, so the names of their fields belong to that format.

typedef struct qn_prefab_state {
    uint64_t source;  // a digest of the path, or else of the text, that it was first loaded from
    uint64_t version; // a digest of what the files say
    // Changes with the version, but only while the history has edits, so that other reloads need
    // not write it in each instance. It is not saved, and so not hashed.
    uint64_t edition;
    qn_entity host;
    uint32_t root;             // its index among the record's keys
    QN_VECTOR(uint32_t) nodes; // by key: a number that lasts as long as reloads recognise it
    QN_VECTOR(bool) bare;      // by value, and then by link: the file gives it no data
} qn_prefab_state;

typedef struct qn_member {
    qn_entity entity; // it may have died
    uint32_t node;
} qn_member;

typedef QN_VECTOR(qn_member) qn_members;
typedef QN_VECTOR(uint64_t) qn_overrides;

typedef struct qn_instance_state {
    qn_entity prefab;
    uint64_t edition;       // the prefab's, unless an undo has just parted the two
    qn_members members;     // all but the root; a node that is missing has yet to be spawned
    qn_overrides overrides; // the root's fields that the spawn gave; see apply/overrides.h
} qn_instance_state;

qn_component qn_prefab_component(void);
qn_component qn_instance_component(void);
const qn_type *qn_prefab_state_type(void);

// Adds those of the two components that the world lacks to an edit. False after reporting.
bool qn_live_components_register(qn_world *world, qn_edit *edit);

// Whether the world has both, laid out as above. A snapshot may have described them otherwise.
bool qn_live_components_fit(const qn_world *world);

// Null if the entity is dead or has none, which is no failure.
const qn_prefab_state *qn_prefab_state_of(const qn_world *world, qn_entity entity);
const qn_instance_state *qn_instance_state_of(const qn_world *world, qn_entity entity);

// Whether its indexes fit the record. One from a saved game might not.
bool qn_prefab_state_is_sound(const qn_prefab_state *state, const qn_record *record);

// One instance. Its pointers last until the world next changes.
typedef struct qn_instance {
    qn_entity root;
    const qn_record *record; // `path` and `from_file` name the file, and `keys` its entities
    const qn_prefab_state *prefab;
    const qn_instance_state *state;
} qn_instance;

// Whether the entity is the root of a live prefab's instance. A scene that takes one over must
// remove QuoinInstance from it, or else both would apply the file's edits.
bool qn_instance_find(const qn_world *world, qn_entity root, qn_instance *instance);

// The entity that stands for the record's key of that index. It may be dead. False if there has
// never been one.
bool qn_instance_entity(const qn_instance *instance, uint32_t index, qn_entity *entity);

// Goes through the entities that have a component of the tables, hidden ones too, a table at a
// time. Unlike a query it needs no memory, and works in the middle of a change.
typedef struct qn_holders {
    const qn_world *world;
    qn_component component;
    uint32_t next_table;
    uint32_t count;
    const qn_entity *entities;
} qn_holders;

bool qn_holders_next(qn_holders *holders);

#endif
