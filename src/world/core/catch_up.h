// How far an index has read, once it has caught up with the change stamps.
#ifndef QUOIN_WORLD_CORE_CATCH_UP_H
#define QUOIN_WORLD_CORE_CATCH_UP_H

#include "storage/tracking/watch.h"
#include "world/core/core.h"

// The tick that takes the place of `seen`. Every later write gets a stamp above it.
QN_INLINE uint32_t qn_tick_after_catching_up(qn_core *core, uint32_t seen) {
    if (core->schedule.in_segment) {
        // Systems that have yet to run will stamp with the ticks that they were given.
        return QN_MAX(seen, core->schedule.segment_tick - 1);
    }
    uint32_t loop = qn_ticks_of_open_loop(&core->store);
    if (loop != 0) {
        // A new tick would make that loop see its own writes. So what is written while it is open
        // is read again each time.
        return QN_MAX(seen, loop - 1);
    }
    return qn_ticks_take(&core->store, 1);
}

#endif
