// The ticks that readers of changes keep; see storage/tracking/watch.h.
#ifndef QUOIN_STORAGE_LAYOUT_TICKS_H
#define QUOIN_STORAGE_LAYOUT_TICKS_H

#include "base/heap.h"

typedef struct qn_ticks {
    QN_VECTOR(uint32_t *) kept; // every tick that is kept outside the stamps
    uint32_t era;               // how often ticks have been renumbered

    // The newest loop with a change term, while it is open; see qn_ticks_of_open_loop.
    uint32_t loop;
    bool loop_writes;
    uint64_t loop_version; // of the store
} qn_ticks;

#endif
