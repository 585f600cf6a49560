// The one queue that all loops outside systems and observers share.
//
// A loop applies it as it ends. But a loop that is left with `break` tells nobody, so the world
// cannot know whether what waits here belongs to a loop that is running or to one that is over.
// While anything waits, the root is in QN_MODE_BEHIND, and keeps the program's order either way:
//
// - A change of structure applies the queue first. It would end a running loop anyway.
// - A write to a value that exists must leave a running loop alone, so it passes the queue. First
//   the queued sets of that same value are placed, which moves nothing, so the later write stands.
#ifndef QUOIN_WORLD_COMMAND_LOOP_QUEUE_H
#define QUOIN_WORLD_COMMAND_LOOP_QUEUE_H

#include "world/command/command_kinds.h"

// Makes it the queue of a loop's world, which is about to add a command.
void qn_loop_queue_join(qn_world *world);

// Empties it, and returns its commands with `rest` after them.
qn_command *qn_loop_queue_take(qn_core *core, qn_command *rest);

// Whether a command only overwrites values, and so may run now. It has then placed their sets.
bool qn_loop_queue_let_pass(qn_core *core, const qn_command *command);

// Before a write through a pointer, these place the queued sets of one entity's component or links,
// or of everybody's. Null `info` is every component. They report it if memory runs out.
bool qn_loop_queue_place(const qn_world *world, qn_entity entity, const qn_info *info);
bool qn_loop_queue_place_all(const qn_world *world, const qn_info *info);

QN_INLINE bool qn_ready_to_write(const qn_world *world, qn_entity entity, const qn_info *info) {
    return !qn_is_behind(world->core_) || qn_loop_queue_place(world, entity, info);
}

#endif
