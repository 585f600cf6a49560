// For calls that run the hooks of values, but are no change of the world themselves.
//
// A hook may change the world through a pointer of its own, as a `free` that despawns a companion
// does. Such a change must wait until the storage that the call is working on is whole again.
#ifndef QUOIN_WORLD_COMMAND_HOOK_CALLS_H
#define QUOIN_WORLD_COMMAND_HOOK_CALLS_H

#include "world/command/command.h"

// In place of qn_call_end. Unless a hook has queued a change, pointers into the world stay valid.
QN_INLINE qn_status qn_hook_call_end(qn_core *core, qn_status status) {
    if (core->calls.depth == 1 && core->calls.queue.first == NULL) {
        qn_call_cancel(core);
        return status;
    }
    return qn_call_end(core, status);
}

#endif
