// Whether a system or a set runs in its turn, as far as anything but its queries decides that.
#ifndef QUOIN_SCHEDULE_RUN_GATE_H
#define QUOIN_SCHEDULE_RUN_GATE_H

#include "schedule/run/timers.h"

// What keeps it from running in any step, until the program changes something.
qn_skip qn_gate_lasting_reason(const qn_system *system);

typedef struct qn_gate {
    qn_skip skip;
    double dt; // for it, or for its members
    qn_timer_reading timer;
} qn_gate;

// It changes nothing.
qn_gate qn_gate_test(const qn_core *core, const qn_system *system, double dt);

// Notes the outcome, once `when` has had its say in `skip` too: moves the timer, and opens a set
// for its members.
void qn_gate_pass(qn_system *system, const qn_gate *gate);

#endif
