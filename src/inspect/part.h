// Finding and overwriting a part of a value, as JSON names it.
#ifndef QUOIN_INSPECT_PART_H
#define QUOIN_INSPECT_PART_H

#include "inspect/call.h"

typedef struct qn_value_part {
    const qn_type *type; // null on failure
    void *value;         // null if a list is too short
} qn_value_part;

// Follows an array of field names and indexes, from its item `first` on. A path that does not suit
// the type is a failure. Without a value, only that is checked.
qn_value_part qn_part_follow(qn_call *call, qn_value_part whole, const json_t *path, size_t first);

// What an object leaves out stays as it is. After a failure the value is valid, but half written.
void qn_part_write(qn_call *call, qn_value_part part, json_t *given);

#endif
