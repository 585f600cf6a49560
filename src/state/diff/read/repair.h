// Once the receiver's world has been set back, the reader gives it all that the stream has said so
// far. The plan for that is the one that a restart would give, made from what the reader keeps.
#ifndef QUOIN_STATE_DIFF_READ_REPAIR_H
#define QUOIN_STATE_DIFF_READ_REPAIR_H

#include "state/diff/read/plan.h"

// Gives each copy that has lost its entity the one that has been brought back for it, if any.
void qn_diff_reclaim_copies(qn_diff_reader *reader);

// Fills the plan with the whole state of the stream, which has started.
bool qn_diff_plan_repair(qn_diff_plan *plan);

#endif
