// Where a world keeps its history of edits; see history_hooks.h.
#ifndef QUOIN_WORLD_CORE_UNDO_STATE_H
#define QUOIN_WORLD_CORE_UNDO_STATE_H

#include "base/compiler.h"

typedef struct qn_undo_state {
    const struct qn_history_hooks *hooks; // both are null until the history is first used
    struct qn_undo_stack *stack;
    uint64_t clock; // counts the edits, undos and redos; no restore takes it back
} qn_undo_state;

#endif
