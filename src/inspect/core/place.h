// The component or link that an edit is for, and whether it is still as the caller saw it.
#ifndef QUOIN_INSPECT_CORE_PLACE_H
#define QUOIN_INSPECT_CORE_PLACE_H

#include "inspect/core/call.h"

typedef struct qn_edit_place {
    qn_entity entity;
    const qn_component_info *info;
    qn_entity target; // of a link; otherwise null
} qn_edit_place;

// Reads `entity`, `component` and `target`. Fails the call unless `exists` and `expect` hold.
bool qn_edit_place_find(qn_call *call, qn_edit_place *at);

// Null if it is not there.
const void *qn_edit_place_read(const qn_world *world, qn_edit_place at);

#endif
