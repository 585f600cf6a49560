// The resource that holds a world's clock, and what the scheduler must remember from step to step.
//
// The scheduler keeps none of this itself, so whatever restores a world restores it. In both lists
// a name stands as its hash, so they mean the same in every process.
#ifndef QUOIN_WORLD_CLOCK_CLOCK_H
#define QUOIN_WORLD_CLOCK_CLOCK_H

#include "world/core/core.h"

// The seconds that a system or set has gathered towards its next run.
QN_COMPONENT(QuoinTimer, (uint64_t, name), (double, seconds));

// The value of a state whose `on_enter` systems ran last. It is `leaving` from when its `on_exit`
// systems have run until its entities are despawned, which outlasts a step if memory runs out.
QN_COMPONENT(QuoinEntered, (uint64_t, state), (uint64_t, value), (bool, leaving));

QN_COMPONENT(QuoinClock, (uint64_t, steps), (double, seconds), (uint64_t, passes),
             (QuoinTimer, timers, QN_LIST), (QuoinEntered, states, QN_LIST));

// Null if the world has none.
const QuoinClock *qn_clock_find(const qn_core *core);

// The same, marked as changed. Only on the stepping thread, while no system runs on another.
QuoinClock *qn_clock_edit(qn_core *core);

// Likewise. It does nothing in a world without a clock.
void qn_clock_count_pass(qn_core *core);

// Each makes room for so many items in the clock that the world has, and reports a failure.
qn_status qn_clock_resize_timers(qn_core *core, size_t count);
qn_status qn_clock_resize_states(qn_core *core, size_t count);

// Gives a world that wants a clock one, if it has none. It must make its changes at once.
qn_status qn_clock_ensure(qn_world *world);

// Whether there may be a clock, at little cost to a world that has never had one.
QN_INLINE bool qn_clock_is_registered(const qn_core *core) {
    return qn_store_info(&core->store, QN_ID(QuoinClock)) != NULL;
}

#endif
