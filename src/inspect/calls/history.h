// Making a call an edit of the world's history.
#ifndef QUOIN_INSPECT_CALLS_HISTORY_H
#define QUOIN_INSPECT_CALLS_HISTORY_H

#include "inspect/calls/calls.h"

// Runs the body, and records what it changes if the call has the argument `history`.
void qn_call_run_recorded(qn_call *call, qn_call_body *body);

// The name of the edit that an undo, or else a redo, would be of. Null if there is none.
const char *qn_next_edit_name(const qn_world *world, bool is_undo);

#endif
