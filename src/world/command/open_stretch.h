// What applying a queue needs to know of the stretch that it is within; see stretch.h.
#ifndef QUOIN_WORLD_COMMAND_OPEN_STRETCH_H
#define QUOIN_WORLD_COMMAND_OPEN_STRETCH_H

#include "world/core/core.h"

typedef struct qn_stretch {
    uint32_t drain; // that applies it
    void (*fail)(void *memory, qn_status status);
    void *memory;
} qn_stretch;

// For a command that has failed: whether it lies in a stretch, which has then heard of that.
QN_INLINE bool qn_stretch_takes_failure(const qn_core *core, qn_status status) {
    const qn_stretch *stretch = core->calls.stretch;
    // A drain further in belongs to a call that one of the stretch's commands has made.
    if (stretch == NULL || stretch->drain != core->calls.drains) {
        return false;
    }
    if (stretch->fail != NULL) {
        stretch->fail(stretch->memory, status);
    }
    return true;
}

#endif
