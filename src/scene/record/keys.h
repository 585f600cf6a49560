// The map from a scene's keys to its entities. It is plain data, so that a component can hold it.
#ifndef QUOIN_SCENE_RECORD_KEYS_H
#define QUOIN_SCENE_RECORD_KEYS_H

#include "scene/common/load.h"

// One entity of the file. Texts are offsets into the map's `text`, or QN_NO_INDEX.
typedef struct qn_key {
    qn_entity entity; // once applied
    uint32_t parent;  // an index before this one's, or QN_NO_INDEX at the top
    uint32_t key;
    uint32_t id; // these two are labels; see qn_scoped_label
    uint32_t was;
    uint32_t namesake;    // another with the same key, or QN_NO_INDEX
    uint32_t first_value; // its values end where the next entity's begin
    bool unborn;          // it was never spawned, as its parent was dead
} qn_key;

typedef struct qn_keys {
    QN_VECTOR(qn_key) entries; // in the file's order
    QN_VECTOR(uint8_t) text;   // strings, each ending in a zero byte; see also qn_mesh_text
    // Open-addressed tables of indexes, at most half full. They are no qn_map, since saved games
    // hold them as they are.
    qn_index_list by_key;    // the first with each key
    qn_index_list by_parent; // the others
} qn_keys;

// Returns the offset of the copy, or QN_NO_INDEX on failure.
uint32_t qn_keys_add_text(qn_load *load, qn_keys *keys, const char *text);

// An `id` or a `was` counts within one use of its file. Its label is its text, after the index of
// the entity that the file is nested in, if there is one. Null on failure.
const char *qn_scoped_label(qn_load *load, uint32_t mount, const char *text);

typedef struct qn_key_label {
    uint32_t mount;
    const char *text;
} qn_key_label;

// Takes the label at an offset apart. For no offset, its text is null.
qn_key_label qn_keys_label(const qn_keys *keys, uint32_t offset);

// Fills the tables, once all entries are there.
bool qn_keys_index(qn_load *load, qn_keys *keys);
void qn_keys_free(const qn_world *world, qn_keys *keys);

static inline qn_key *qn_keys_at(const qn_keys *keys, size_t index) {
    assert(index < keys->entries.count);
    return &keys->entries.items[index];
}

static inline const char *qn_keys_text(const qn_keys *keys, uint32_t offset) {
    assert(offset < keys->text.count);
    return (const char *)keys->text.items + offset;
}

typedef struct qn_range {
    uint32_t first;
    uint32_t end;
} qn_range;

// Which values are an entity's, in a description or a record.
static inline qn_range qn_values_of(const qn_keys *keys, uint32_t first_resource, uint32_t index) {
    qn_range values = {qn_keys_at(keys, index)->first_value, first_resource};
    if (index + 1 < keys->entries.count) {
        values.end = qn_keys_at(keys, index + 1)->first_value;
    }
    return values;
}

// Digests by which a later export of a glTF file can be seen to have the same mesh. Each is zero if
// the file does not say.
typedef struct qn_mesh_fingerprint {
    uint32_t geometry;
    uint32_t name;
} qn_mesh_fingerprint;

// Exports differ in their last digits, so a number of a model counts to about a thousandth.
uint64_t qn_rounded_bits(double number);

// A glTF node's body has its mesh's fingerprint, as text, under this key, which is not UTF-8.
#define QN_MESH_KEY "\xFEmesh"

// That text, in the load's scratch memory, or null on failure. Add it right after the node's key.
const char *qn_mesh_text(qn_load *load, qn_mesh_fingerprint mesh);
qn_mesh_fingerprint qn_keys_mesh(const qn_keys *keys, uint32_t index);

// The child of `parent`, or the top-level entity, that has the key; or QN_NO_INDEX.
uint32_t qn_keys_child(const qn_keys *keys, uint32_t parent, const char *key);

// The first entity that has the key, or QN_NO_INDEX.
uint32_t qn_keys_first(const qn_keys *keys, const char *key);

typedef struct qn_key_match {
    uint32_t index;   // what the reference means as a path, or QN_NO_INDEX
    uint32_t bare;    // failing that, the first entity that has it as its key, or QN_NO_INDEX
    const char *rest; // if not found: the path from the key that is missing,
    uint32_t parent;  // and whose child that should be
} qn_key_match;

// Follows a path from the children of `top`, which is QN_NO_INDEX for the top level.
qn_key_match qn_keys_follow(const qn_keys *keys, uint32_t top, const char *reference);

// Copies the first key of a path, without its escapes, to the load's scratch memory. It moves the
// path on to the next key, or after the last to null. Null on failure.
const char *qn_keys_take_step(qn_load *load, const char **path);

// By its path, or else by a key that only one entity has. QN_NO_INDEX if there is none. The map may
// be damaged.
uint32_t qn_keys_find(const qn_keys *keys, const char *reference);

#endif
