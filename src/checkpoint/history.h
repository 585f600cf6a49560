// What a world's checkpoints share, and what each holds.
//
// The mirror is the world as of the last take or restore. A block that has left the mirror stays
// with the newest checkpoint that it is part of, so a checkpoint's state is the mirror's blocks and
// those of it and all later checkpoints, as far as they were born no later than it.
#ifndef QUOIN_CHECKPOINT_HISTORY_H
#define QUOIN_CHECKPOINT_HISTORY_H

#include "checkpoint/mirror.h"
#include "world/core/core.h"

typedef struct qn_sheet_state {
    uint32_t count;
    uint32_t free_link;
    uint32_t link_count;
} qn_sheet_state;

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

struct qn_checkpoint {
    qn_core *core;
    qn_checkpoint *older;
    qn_checkpoint *newer;
    const char *refusal; // once it is set, nothing below is left
    uint64_t update;     // the mirror's
    uint32_t tick;       // every value that has changed since has a newer stamp
    qn_block *blocks;
    qn_sheet_state *sheets; // later ones had no rows
    qn_entity *resources;   // by component, in the order registered
    uint32_t sheet_count;
    uint32_t component_count;
    uint32_t free_slot;
    size_t alive;
    uint64_t receipts; // the store's
    qn_pending pending;
};

typedef struct qn_history {
    qn_mirror mirror; // only while there is a `newest`
    qn_checkpoint *newest;
    qn_checkpoint *refused; // a list through `older`
} qn_history;

// Makes the store equal a checkpoint, and leaves the `wanted` block of each of the mirror's spots
// to be shelved. On failure nothing has changed.
bool qn_rewind(qn_core *core, qn_checkpoint *checkpoint);

// Notes what systems' queries have yet to see.
bool qn_pending_note(qn_core *core, qn_pending *pending);

// Makes them see just that again, on the same rows. It uses a tick for each reader after `tick`,
// which must be as new as every stamp.
void qn_pending_replay(qn_core *core, const qn_pending *pending, uint32_t tick);

#endif
