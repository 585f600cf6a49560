// What the steps of a write-back share.
//
// It compares three things: the scene's record, the world, and the files as they are now. In order,
// the steps are:
//
//     adoption, changes   find what differs between the record and the world
//     merge               matches the files with the record, and finds where both sides clash
//     structure           decides where each entity will stand, and under which key
//     components, links   edit drafts of the files, with `values`, `references` and `types`
//     verify              reads the new text, and compares it with the world
//     commit              replaces the files, and gives the scene its new record
//
// Only the last changes anything.
#ifndef QUOIN_SCENE_WRITE_STATE_H
#define QUOIN_SCENE_WRITE_STATE_H

#include "scene/resolve/resolver.h"
#include "scene/write/files.h"
#include "scene/write/plan/compare.h"
#include "sdk/history.h"

#include <quoin/write_back.h>

// An entity that the record lists, that is being added, or that only the files have.
typedef struct qn_scene_entity {
    qn_entity entity;       // a placeholder if it has no handle
    const qn_version *base; // what it is compared with: the record, a prefab's, or null
    uint32_t recorded;      // its index there, in the files as they were read, and as they will be;
    uint32_t read;          // each may be QN_NO_INDEX
    uint32_t written;

    // As the files will have it. The first two are indexes of these entities, or QN_NO_INDEX.
    uint32_t parent;
    uint32_t holder; // under whose key it stands
    uint32_t level;  // how many parents are above it
    const char *key;
    const char *from;     // the prefab's file, for the new entity that holds an instance
    qn_file_scope *scope; // where its changes are written

    bool is_new;           // the write-back adds it
    bool is_part;          // of a prefab's instance, so its holder's `from` brings it in
    bool dropped;          // the write-back takes it out
    bool moved;            // to another parent
    bool renamed;          // its Name has changed
    bool new_path;         // it has another key or holder
    bool is_nested;        // a nested file brings it in
    bool is_flat;          // it names its parent with ChildOf
    bool leaves_with_file; // the use of the file that brings it in ends; see uses.h
    // These are about its children.
    bool gains_child;
    bool reordered;
    bool order_is_left; // they are in another order, which is not to be saved
} qn_scene_entity;

typedef struct qn_found_change {
    qn_scene_change_kind kind;
    uint32_t index;                // of the entity; QN_NO_INDEX for a resource, and for the host
    const qn_component_info *info; // null for a spawn and a despawn
    qn_entity target;
    bool chosen;
} qn_found_change;

// A reference as it stands in a file.
typedef struct qn_read_reference {
    const char *text;
    qn_file_scope *scope;
    uint32_t target;
    // Where it stands in `short_fields`: the fields that it overrides without naming them. In its
    // place `null` would override nothing.
    qn_range fields;
    bool is_dangling; // so its new text is no string
} qn_read_reference;

// The map of an entity's components.
typedef struct qn_opened_body {
    qn_draft_file *file;
    qn_draft *draft;
} qn_opened_body;

// A component or relation that a file is to describe.
typedef struct qn_new_type {
    qn_file_scope *scope;
    const qn_component_info *info;
} qn_new_type;

// The files as one reading found them.
typedef struct qn_file_reading {
    qn_description description;
    qn_record record; // its texts and keys are the description's
    qn_version version;
    uint32_t *entities; // by its own index: that among the write-back's
} qn_file_reading;

typedef QN_VECTOR(qn_last_mention) qn_mention_list;

typedef struct qn_write_back {
    qn_load *load;
    qn_world *world;
    qn_scene scene;
    qn_write_back_desc desc;
    qn_scene_desc source; // how to read the files
    qn_value_pool pool;
    qn_version recorded;
    QN_VECTOR(const qn_component_info *) relations; // that are saved, but for ChildOf
    const qn_component_info *name;
    const qn_component_info *child_of;

    QN_VECTOR(qn_scene_entity) entities; // the record's first, in its order
    qn_scene_entity top;                 // stands for the host, as a parent
    qn_map by_handle;
    qn_map chosen;                         // the handles in `desc`
    QN_VECTOR(qn_component) new_resources; // that are adopted
    QN_VECTOR(qn_found_change) changes;
    qn_map changed; // by qn_change_key: the first change of that value or list

    qn_file_reading read;
    qn_resolver *resolver; // of that reading, while the drafts are made
    qn_edited_files files;
    QN_VECTOR(qn_read_reference) references;
    QN_VECTOR(const char *) short_fields;
    bool files_changed;     // since they were applied
    bool structure_changed; // the write-back adds, drops, moves or renames something
    bool edits_nested;      // it changes a nested file
    bool ends_uses;         // of nested files
    bool adds_instances;
    qn_mention_list vacated;             // see vacated.h; it outlasts qn_write_back_free
    QN_VECTOR(qn_draft_entry *) entries; // see places.c
    qn_map entry_by_place;
    QN_VECTOR(qn_opened_body) bodies;
    QN_VECTOR(qn_new_type) new_types;
    qn_dictionary lost_types; // that the files have described, and no longer will
    qn_dictionary key_counts; // see references.c

    // Space for any step to use.
    qn_component *components;
    size_t component_capacity;
    qn_link_listing listings[2];
    qn_map positions;
    qn_char_list bytes;
} qn_write_back;

// Begins with the record's entities. `desc` may be null. Free it in any case, before the load ends.
bool qn_write_back_open(qn_write_back *w, qn_load *load, qn_scene scene,
                        const qn_write_back_desc *desc);
void qn_write_back_free(qn_write_back *w);

// Gives the index of the new entity, or QN_NO_INDEX. With a null handle it gets a placeholder.
uint32_t qn_write_back_add(qn_write_back *w, qn_entity entity);

// For QN_NO_INDEX it gives `top`. The address lasts until an entity is added.
static inline qn_scene_entity *qn_entity_at(qn_write_back *w, uint32_t index) {
    assert(index < w->entities.count || index == QN_NO_INDEX);
    return index != QN_NO_INDEX ? &w->entities.items[index] : &w->top;
}

// QN_NO_INDEX if it is none of the write-back's entities.
static inline uint32_t qn_index_of(const qn_write_back *w, qn_entity entity) {
    return qn_map_get(&w->by_handle, entity);
}

// Whether the files will have the entity.
static inline bool qn_will_be_listed(const qn_scene_entity *entity) {
    return entity->is_new || (entity->read != QN_NO_INDEX && !entity->dropped);
}

// The name that the scene has for an entity outside it, or null.
const char *qn_binding_name(const qn_write_back *w, qn_entity entity);

// Whether a write-back ever writes the component or relation.
bool qn_is_written(const qn_component_info *info);

// The world's value for an entity, or with QN_NO_INDEX for a resource. No value if it has none.
qn_typed qn_live_value(qn_write_back *w, uint32_t index, const qn_component_info *info);

// An entity or the resources in one version. That is null if it is in none.
typedef struct qn_counterpart {
    const qn_version *version;
    uint32_t index;
} qn_counterpart;

// What the world's entity is compared with, and what the files say of it before the write-back.
qn_counterpart qn_as_recorded(qn_write_back *w, uint32_t index);
qn_counterpart qn_as_read(qn_write_back *w, uint32_t index);

// QN_NO_INDEX, no value or no links, if it is in no version.
uint32_t qn_counterpart_find(qn_counterpart counterpart, const qn_component_info *info);
qn_typed qn_counterpart_value(qn_counterpart counterpart, const qn_component_info *info);
bool qn_counterpart_links(qn_counterpart counterpart, const qn_component_info *relation,
                          qn_link_listing *listing);

static inline uint64_t qn_change_key(uint32_t index, const qn_component_info *info) {
    return info->component.id + index * UINT64_C(0x9E3779B97F4A7C15);
}

// Whether a chosen change is about that value, or that list of links.
static inline bool qn_is_changed(const qn_write_back *w, uint32_t index,
                                 const qn_component_info *info) {
    return qn_map_get(&w->changed, qn_change_key(index, info)) != QN_NO_INDEX;
}

// Puts a key into a map, with the memory that this needs.
bool qn_write_back_note(qn_write_back *w, qn_map *map, uint64_t key, uint32_t value);

// Records "<entity>: <subject>: <message>" at the entity's line, and returns false. `subject` may
// be null.
bool qn_write_back_fail(qn_write_back *w, uint32_t index, const char *subject, qn_status status,
                        const char *format, ...) QN_PRINTF(5, 6);

#endif
