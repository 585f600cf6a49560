// A world's history: its edits, and the one that is being recorded.
#ifndef QUOIN_HISTORY_STACK_H
#define QUOIN_HISTORY_STACK_H

#include "history/fact.h"
#include "history/successors.h"

typedef struct qn_undo_entry {
    char *name;
    qn_facts facts;
    size_t bytes;
    uint64_t clock;  // the history's, when this was last recorded, undone, redone or mended
    bool unfinished; // its facts have no state after
} qn_undo_entry;

typedef struct qn_undo_stack {
    qn_core *core;
    QN_VECTOR(qn_undo_entry) entries; // oldest first; with room for the open one
    uint32_t done;
    size_t bytes;
    qn_history_limits limits;
    qn_kept_layouts layouts;
    qn_successors successors;
    struct qn_history_follower *follower; // or null

    qn_undo_entry open; // while the store is `recording`
    qn_fact_index open_index;
    bool mergeable; // the last recording left the newest entry, and the open one may join it
    bool replaying;
} qn_undo_stack;

// Each of these may run `free` hooks, so it must be within a call.
void qn_undo_entry_free(const qn_heap *heap, qn_undo_entry *entry);

// Drops the entries from this one on.
void qn_undo_stack_truncate(qn_undo_stack *stack, uint32_t count);

// Takes over an entry, in place of those that were undone.
void qn_undo_stack_push(qn_undo_stack *stack, qn_undo_entry entry);

// Takes over an entry, in place of one that is in effect.
void qn_undo_stack_replace(qn_undo_stack *stack, uint32_t index, qn_undo_entry entry);

// Drops entries until it is within its limits, but never the last that is left if that is
// unfinished.
void qn_undo_stack_trim(qn_undo_stack *stack);

// Gives every entry the handles of the entities that have come back, and remembers those.
void qn_undo_stack_mend(qn_undo_stack *stack, const qn_handle_map *revived);

// These two are hooks; see world/core/history_hooks.h.
void qn_undo_stack_retype(qn_core *core, const qn_info *info, const qn_type *old);
void qn_undo_stack_rewind(qn_core *core, uint64_t clock);

#endif
