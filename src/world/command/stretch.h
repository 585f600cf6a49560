// A stretch of the root's queue whose failures are not those of the call that applies it.
//
// What an observer queues is applied by whoever raised the event, and fails that call. Code that
// must not be able to do so puts its commands in a stretch. A queue is applied depth first, so all
// that they set off is within the stretch too.
#ifndef QUOIN_WORLD_COMMAND_STRETCH_H
#define QUOIN_WORLD_COMMAND_STRETCH_H

#include <quoin/world.h>

// `begin` and `end` are called once, in this order, even if the commands are dropped. Failures
// between them still go to the error handler, which `begin` may replace. `memory` is zeroed at
// first, and lasts until `end` returns.
typedef struct qn_stretch_desc {
    void (*begin)(void *memory);                  // optional
    void (*fail)(void *memory, qn_status status); // optional; for each command that fails
    void (*end)(void *memory);
    size_t size; // of `memory`
} qn_stretch_desc;

// Where the root's queue ends now. It holds until the queue is applied.
QN_API void *qn_queue_end(const qn_world *world);

// Makes a stretch of what the root has queued since qn_queue_end gave `start`, and returns its
// memory. Null if that is nothing, and if memory runs out, in which case those commands are
// dropped. Neither is reported.
QN_API void *qn_queue_stretch(qn_world *world, void *start, const qn_stretch_desc *desc);

#endif
