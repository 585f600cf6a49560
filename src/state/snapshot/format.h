// What writing and reading a snapshot agree on. docs/internals/snapshot-format.md gives the format.
#ifndef QUOIN_STATE_SNAPSHOT_FORMAT_H
#define QUOIN_STATE_SNAPSHOT_FORMAT_H

#include "state/snapshot/pool.h"
#include "state/wire/buffer.h"

#include <quoin/snapshot.h>

enum {
    QN_SNAPSHOT_HEADER = 32,
    QN_SNAPSHOT_TRAILER = 8,
    QN_CHUNK_VALUES = 1 << 10,    // encoded or decoded in one call
    QN_PROGRESS_VALUES = 1 << 16, // between two reports
};

enum {
    QN_SAVED_SPARSE = 1 << 0,
    QN_SAVED_HIDES = 1 << 1,
    QN_SAVED_RELATION = 1 << 2,
    QN_SAVED_MANY = 1 << 3,
    QN_SAVED_OWNED = 1 << 4,
    QN_SAVED_ACYCLIC = 1 << 5,
};

enum {
    QN_FIELD_NOT_SAVED = 1 << 0,
    QN_FIELD_NOT_REPLICATED = 1 << 1,
    QN_FIELD_HAS_STEP = 1 << 2,
};

// Whether an array of such values is its own encoding, and any bytes are such an array.
bool qn_type_is_flat(const qn_type *type);

// For encoding or decoding so many values that follow each other.
QN_INLINE qn_type qn_array_of(const qn_type *element, size_t count) {
    return (qn_type){.kind = QN_KIND_ARRAY,
                     .size = count * element->size,
                     .count = count,
                     .element = element,
                     .traits = element->traits};
}

// A component that is not transient.
typedef struct qn_saved_component {
    const qn_component_info *info;
    const qn_type *type; // without the fields that are not saved; only for reading values
} qn_saved_component;

typedef struct qn_saved_list {
    qn_saved_component *items; // by id
    size_t count;
} qn_saved_list;

bool qn_saved_list_make(qn_pool *pool, qn_saved_list *list);

// Leaves out where scenes were loaded from, whose copy an entity is and which peers it names, which
// a snapshot keeps but hashes and comparisons ignore.
bool qn_saved_list_drop_origins(qn_pool *pool, qn_saved_list *list);

// Fails, naming the component, if its values cannot be saved.
bool qn_saved_check(const qn_world *world, const qn_saved_component *saved);

// The body, after room for the header and before room for the trailer. Null on failure.
uint8_t *qn_snapshot_write(const qn_world *world, qn_progress progress, size_t *body_length);

// Loads a body. `name` leads the message of a failure.
qn_status qn_snapshot_read(qn_world *world, const qn_snapshot_load_desc *desc, const char *name,
                           qn_bytes body);

#endif
