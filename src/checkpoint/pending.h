// Carrying the changes that systems have yet to see across a restore.
//
// Ticks never go back, so each system's query is moved to a new tick above all that the restore
// stamps, in its old order among the others, and its pending rows are stamped just above that.
#ifndef QUOIN_CHECKPOINT_PENDING_H
#define QUOIN_CHECKPOINT_PENDING_H

#include "world/core/core.h"

// Rows that a system had yet to see as changed.
typedef struct qn_pending_rows {
    qn_track *const *track;
    uint64_t rows;
    uint32_t first;
    uint32_t member_bit; // of a relation, whose rows are slots
} qn_pending_rows;

// A system's query that had run.
typedef struct qn_pending_reader {
    uint64_t id;
    uint32_t seen;
    uint32_t first; // its share of the rows
    uint32_t end;
    uint32_t first_missed; // and of the changes of hidden entities
    uint32_t end_missed;
} qn_pending_reader;

typedef struct qn_pending {
    QN_VECTOR(qn_pending_reader) readers; // the furthest behind first
    QN_VECTOR(qn_pending_rows) rows;
    QN_VECTOR(qn_map_entry) missed;
} qn_pending;

// Notes what systems' queries have yet to see.
bool qn_pending_note(qn_core *core, qn_pending *pending);

// Makes them see just that again, on the same rows. It uses a tick for each reader after `tick`,
// which must be as new as every stamp.
void qn_pending_replay(qn_core *core, const qn_pending *pending, uint32_t tick);

void qn_pending_free(const qn_heap *heap, qn_pending *pending);

#endif
