// Finding a field or an item within a value by its path, and overwriting it from JSON.
#ifndef QUOIN_INSPECT_CORE_PATH_H
#define QUOIN_INSPECT_CORE_PATH_H

#include "inspect/core/call.h"

typedef struct qn_value_at {
    const qn_type *type; // null on failure
    void *value;         // null if a list is too short
} qn_value_at;

// Follows an array of field names and indexes, from its item `first` on. A path that does not suit
// the type is a failure. Without a value, only that is checked.
qn_value_at qn_follow_path(qn_call *call, qn_value_at whole, const json_t *path, size_t first);

// What an object leaves out stays as it is. After a failure the value is valid, but half written.
void qn_write_json(qn_call *call, qn_value_at place, json_t *given);

#endif
