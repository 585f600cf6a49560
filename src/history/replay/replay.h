// Making the world agree with one state of an entry's facts, as one edit.
#ifndef QUOIN_HISTORY_REPLAY_REPLAY_H
#define QUOIN_HISTORY_REPLAY_REPLAY_H

#include "history/stack.h"

typedef struct qn_replay_request {
    const char *verb; // for messages
    const qn_undo_entry *entry;
    qn_moment to;
    bool partly;
    size_t left_out; // set on success
} qn_replay_request;

// Within a call, whose end applies what observers have queued. On success it has mended all of the
// stack's entries and moved the clock on; on failure, which it reports, it has changed nothing.
qn_status qn_replay_run(qn_undo_stack *stack, qn_replay_request *request);

#endif
