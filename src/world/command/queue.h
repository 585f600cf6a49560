// Applying and dropping the queues of systems and loops, and deferring.
#ifndef QUOIN_WORLD_COMMAND_QUEUE_H
#define QUOIN_WORLD_COMMAND_QUEUE_H

#include "world/command/command.h"
#include "world/command/loop_queue.h"

// Applies and empties a queue other than the root's, which must be at rest.
qn_status qn_queue_apply(qn_core *core, qn_queue *queue);

// Drops what a queue holds, and frees its memory.
void qn_queue_free(qn_core *core, qn_queue *queue);

// Applies the loops' queue, if this loop has added to what it holds.
qn_status qn_loop_end(const qn_world *world);

// Drops what the loops' queue holds.
void qn_loop_queue_free(qn_core *core);

// Ends every qn_defer_begin that a callback has left open, and applies what that queued.
qn_status qn_deferrals_end(qn_core *core);

// The world for a loop that starts now, outside any system but an exclusive one. It shares the
// queue of an observer or an exclusive system around it, and otherwise joins the loops' queue
// when it first needs one.
QN_INLINE qn_world qn_loop_world(qn_core *core) {
    qn_world world = core->root;
    world.queue_ = core->calls.depth > 0 ? &core->calls.queue : core->calls.ambient;
    world.mode_ = QN_MODE_LOOP;
    return world;
}

#endif
