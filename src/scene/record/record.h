// The record of a loaded scene: an ordinary component on a hidden entity, which the host owns. It
// holds what the files said when they were last applied. Snapshots keep it, so the names of its
// structs and fields belong to their format.
#ifndef QUOIN_SCENE_RECORD_RECORD_H
#define QUOIN_SCENE_RECORD_RECORD_H

#include "scene/record/keys.h"
#include "sdk/edit.h"

// A target is an index among the entities or, past them, among the bindings; or else this.
#define QN_TARGET_HOST (QN_NO_INDEX - 1)

typedef struct qn_kept_file {
    qn_string path;
    uint64_t hash; // of its bytes
} qn_kept_file;

typedef QN_VECTOR(qn_kept_file) qn_kept_files;

typedef struct qn_kept_binding {
    qn_string name;
    qn_entity entity;
} qn_kept_binding;

typedef struct qn_kept_type {
    qn_string name;
    uint32_t schema; // where `data` has it encoded
    bool defined;    // the world's type is the one that the scene describes
} qn_kept_type;

// References in the encoded values are placeholders for targets.
typedef struct qn_kept_value {
    uint32_t type;
    uint32_t data; // QN_NO_INDEX for one that is there only because another requires it
} qn_kept_value;

typedef struct qn_kept_link {
    uint32_t source;
    uint32_t target;
    qn_kept_value value;
} qn_kept_link;

typedef struct qn_record {
    qn_string path; // empty for a text that was given no name
    qn_string root;
    bool from_file;
    bool allow_unbound;
    qn_kept_files files; // the top one, which may be a text, and then the nested ones
    qn_keys keys;
    QN_VECTOR(qn_kept_binding) bindings; // those that the files use, and then the others
    QN_VECTOR(qn_kept_type) types;
    QN_VECTOR(qn_kept_value) values; // entity by entity, and then the resources
    uint32_t first_resource;
    QN_VECTOR(qn_kept_link) links; // every entity's ChildOf among them
    QN_VECTOR(uint8_t) data;
} qn_record;

// The record's data from an offset on.
static inline qn_bytes qn_record_bytes(const qn_record *record, uint32_t offset) {
    assert(offset <= record->data.count);
    return (qn_bytes){record->data.items + offset, record->data.count - offset};
}

// A scene's record, or null after reporting that it is gone.
const qn_record *qn_scene_record(const qn_world *world, qn_scene scene);
qn_entity qn_record_host(const qn_world *world, qn_scene scene);

// The record of a scene that is there, to write in place; and its type as the world has it.
qn_record *qn_scene_record_mut(qn_world *world, qn_scene scene);
const qn_type *qn_record_registered_type(const qn_world *world);

typedef QN_VECTOR(qn_scene) qn_scene_list;

// Adds each of the world's scenes to the list, in no particular order.
bool qn_list_scenes(qn_load *load, qn_scene_list *scenes);

// As qn_scenes, with the records of live prefabs.
size_t qn_records(qn_world *world, qn_scene *scenes, size_t capacity);

// Whether the entity is one that the record's files list.
bool qn_record_lists(const qn_record *record, qn_entity entity);

// Whether all of a record's indexes are in range. One from a saved game might not be.
bool qn_record_is_sound(const qn_record *record);

// Whether a type is encoded as the record has it at `schema`.
bool qn_record_has_schema(qn_load *load, const qn_record *record, uint32_t schema,
                          const qn_type *type);

// Fills in what a reload's descriptor leaves out.
qn_scene_desc qn_record_complete_desc(qn_scene_desc desc, const qn_record *previous,
                                      qn_entity host);

// The description of a record's type, for qn_type_create.
const qn_type *qn_record_type(void);
qn_component qn_record_component(void);

// These four add to an edit, and give null or false if a call into the core failed.
bool qn_record_register(qn_world *world, qn_edit *edit);
qn_entity qn_record_spawn(qn_world *world, qn_edit *edit, const qn_record *record, qn_entity host);
bool qn_record_update(qn_world *world, qn_edit *edit, qn_scene scene, const qn_record *record);
// For the scenes under a host that the edit despawns, but for the one that the edit is about.
bool qn_despawn_hosted_scenes(qn_world *world, qn_edit *edit, qn_entity host, qn_scene spared);

// Whether only the library may set the component.
bool qn_is_library_component(qn_component component);

#endif
