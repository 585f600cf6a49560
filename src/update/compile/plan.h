// Choosing how each assignment of a checked update runs, given its parameters.
#ifndef QUOIN_UPDATE_COMPILE_PLAN_H
#define QUOIN_UPDATE_COMPILE_PLAN_H

#include "update/program.h"

// On failure it leaves a message, without reporting it.
bool qn_update_plan(qn_update *update, const qn_world *world);

#endif
