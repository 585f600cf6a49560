// Which parts of which components belong to a world's state.
#ifndef QUOIN_STATE_SNAPSHOT_SAVED_H
#define QUOIN_STATE_SNAPSHOT_SAVED_H

#include "state/snapshot/format.h"
#include "state/snapshot/pool.h"

// Whether an array of such values is its own encoding, and any bytes are such an array.
bool qn_type_is_flat(const qn_type *type);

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

#endif
