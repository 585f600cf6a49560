// Turning what was kept of an edit into an entry: each fact gets its state after, and those that
// have not changed are left out.
#ifndef QUOIN_HISTORY_RECORD_FINISH_H
#define QUOIN_HISTORY_RECORD_FINISH_H

#include "history/stack.h"

// Fills in the facts and the bytes of a zeroed entry, from the open one and from `earlier`, which
// may be null. It changes neither. False after reporting a failure; the entry must still be freed.
bool qn_entry_finish(qn_undo_stack *stack, const qn_undo_entry *earlier, qn_undo_entry *entry);

// Whether the open edit can join this one, which it cannot if a type has changed since.
bool qn_entry_can_merge(const qn_undo_stack *stack, const qn_undo_entry *earlier);

// The memory that an entry takes.
size_t qn_entry_weigh(const qn_undo_entry *entry);

#endif
