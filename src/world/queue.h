// The queues of systems and loops.
#ifndef QUOIN_WORLD_QUEUE_H
#define QUOIN_WORLD_QUEUE_H

#include "world/command.h"

// Applies and empties a queue other than the root's, which must be at rest.
qn_status qn_queue_apply(qn_core *core, qn_queue *queue);

// Drops what a queue holds, and frees its memory.
void qn_queue_free(qn_core *core, qn_queue *queue);

// Ends every qn_defer_begin that a callback has left open, and applies what that queued.
qn_status qn_deferrals_end(qn_core *core);

// The world for a loop that starts now, outside any system but an exclusive one. It shares the
// queue of an observer or an exclusive system around it, and otherwise leases one when it first
// needs it.
QN_INLINE qn_world qn_loop_world(qn_core *core) {
    qn_world world = core->root;
    world.queue_ = core->depth > 0 ? &core->queue : core->ambient;
    world.mode_ = QN_MODE_LOOP;
    return world;
}

// Applies a loop's leased queue, if it has one.
qn_status qn_loop_end(qn_world *world);

// Applies the queues of loops that were left, oldest first.
qn_status qn_loops_end_all(qn_core *core);

void qn_loops_free(qn_core *core);

#endif
