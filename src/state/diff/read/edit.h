// From a plan to an edit of the world. What the receiver has removed itself is passed over here.
#ifndef QUOIN_STATE_DIFF_READ_EDIT_H
#define QUOIN_STATE_DIFF_READ_EDIT_H

#include "state/diff/read/plan.h"

// Makes the changes to the world, calling `sure` with the plan before the first.
qn_status qn_diff_edit(qn_diff_plan *plan, void (*sure)(void *plan));

#endif
