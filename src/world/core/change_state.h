// What the changes of whole trees keep from one call to the next.
#ifndef QUOIN_WORLD_CORE_CHANGE_STATE_H
#define QUOIN_WORLD_CORE_CHANGE_STATE_H

#include "base/heap.h"

// The entities that a despawn or a clone has found; see qn_gather_owned. Empty between calls.
typedef struct qn_gathering {
    QN_VECTOR(qn_entity) entities;
    QN_VECTOR(qn_entity) stack;
} qn_gathering;

// See world/change/enable.h.
typedef struct qn_enable_state {
    uint32_t observer_count; // how many of the world's own observers have been added
    bool switching;          // qn_enable's own change is being made
} qn_enable_state;

#endif
