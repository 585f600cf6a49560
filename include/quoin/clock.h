// A world's clock: how many steps it has taken, and how much time they came to.
//
// The clock is the resource QuoinClock, so snapshots, checkpoints and the state hash keep it. It is
// not replicated. A world has none until it is started, or until the first step with a timer, a
// fixed set or a state.
#ifndef QUOIN_CLOCK_H
#define QUOIN_CLOCK_H

#include "base.h"

QN_BEGIN_DECLARATIONS

// Each counts from the start of the clock, and includes the step that is running.
typedef struct qn_clock {
    uint64_t steps; // runs of the default schedule
    double seconds; // the sum of their lengths
    // Rises with every run of a schedule, and with every pass through a fixed set or one that is
    // run on its own. So no system runs twice with the same number.
    uint64_t passes;
} qn_clock;

// Gives the world a clock, unless it has one. If the world is cleared, the next step starts it
// again. Not for systems other than exclusive ones.
QN_API qn_status qn_clock_start(qn_world *world);

// All zero without a clock. Any system may call it without declaring anything. It never fails.
QN_API qn_clock qn_clock_read(const qn_world *world);

QN_END_DECLARATIONS

#endif
