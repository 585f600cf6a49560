// Guests: contained modules whose failures are not the host's, so the error handler hears of none.
//
// A guest sees to that itself, for its code and for what that queues. What is left is what the
// schedule finds wrong with its systems, at moments when no code of the program's may run.
#ifndef QUOIN_SCHEDULE_MODULE_GUESTS_H
#define QUOIN_SCHEDULE_MODULE_GUESTS_H

#include <quoin/world.h>

struct qn_module;
struct qn_scheduler;

// Makes a guest of the module that is being defined, which must be contained. After such a failure
// `hear` gets its context when a schedule next ends, and may call into the world.
QN_API void qn_module_make_guest(qn_world *world, void (*hear)(void *context));

// Whether this step has used up half of the changes of states that it may make. A guest that still
// changes one would soon fail the step. Not for systems other than exclusive ones.
QN_API bool qn_states_are_restless(const qn_world *world);

// A check of one of a module's systems stands between these two. The second takes its status, and
// returns that for the step.
qn_error_handler qn_guest_begin_check(const qn_world *world, struct qn_module *module);
qn_status qn_guest_end_check(const qn_world *world, struct qn_module *module,
                             qn_error_handler handler, qn_status status);

// Calls `hear` for each guest that has failed such a check.
void qn_guests_hear(struct qn_scheduler *scheduler);

#endif
