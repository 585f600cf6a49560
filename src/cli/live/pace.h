// Running in real time until interrupted.
#ifndef QUOIN_CLI_LIVE_PACE_H
#define QUOIN_CLI_LIVE_PACE_H

#include <stdbool.h>

// The first signal only sets pace_interrupted. The second kills, in case a step never ends.
void pace_catch_signals(void);
bool pace_interrupted(void);

// Seconds on a steady clock.
double pace_now(void);

// Flushes the output and sleeps. Returns when the step began for the purpose of pacing: time that
// was lost is not made up.
double pace_wait_until(double due, double period);

#endif
