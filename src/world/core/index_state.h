// What a world keeps for its indexes and spaces, which lie in a later layer.
#ifndef QUOIN_WORLD_CORE_INDEX_STATE_H
#define QUOIN_WORLD_CORE_INDEX_STATE_H

#include "base/heap.h"

struct qn_core;

typedef struct qn_index_state {
    QN_VECTOR(struct qn_index *) indexes;
    QN_VECTOR(struct qn_space *) spaces;
    uint64_t spaces_made; // ever
    // Each is null until there is one to free.
    void (*free_indexes)(struct qn_core *core);
    void (*free_spaces)(struct qn_core *core);
} qn_index_state;

#endif
