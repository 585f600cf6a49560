// The plan of a restore: all that can fail is done in making it, and nothing in carrying it out.
#ifndef QUOIN_CHECKPOINT_REWIND_PLAN_H
#define QUOIN_CHECKPOINT_REWIND_PLAN_H

#include "checkpoint/timeline.h"

// One block to put back.
typedef struct qn_block_change {
    qn_block_ref ref;
    const qn_block *block;                // null for a tag, and where the checkpoint has no rows
    const qn_block *owners;               // the same block of the rowset's first array
    uint64_t used;                        // the rows in use in the store
    uint64_t moved;                       // those that belong to another entity or link, or to none
    uint64_t written;                     // of the others, those whose values have changed since
    char *values;                         // copies for both kinds, if they own anything
    uint32_t (*stamps)[QN_COLUMN_TRACKS]; // for those that have moved, by row
} qn_block_change;

// The kinds of events, in the order in which they are told.
typedef enum qn_rewind_event_kind {
    QN_REWIND_UNLINK,
    QN_REWIND_REMOVE, // unless the entity turns out to have the component in another row
    QN_REWIND_DESPAWN,
    QN_REWIND_SPAWN,
    QN_REWIND_LINK,
    QN_REWIND_SOURCES,
    QN_REWIND_TARGETS,
    QN_REWIND_KINDS,
} qn_rewind_event_kind;

typedef struct qn_rewind_event {
    const qn_info *info;
    qn_entity entity;
    qn_entity target;
} qn_rewind_event;

typedef struct qn_rewind_plan {
    qn_store *store;
    const qn_checkpoint *checkpoint;
    uint32_t tick; // for what the restore changes
    qn_block_change *changes;
    uint32_t change_count;
    QN_VECTOR(qn_rewind_event) events[QN_REWIND_KINDS];
    qn_arena arena;
} qn_rewind_plan;

// Plans for the mirror's dirty blocks. On failure it frees the values that it has copied.
bool qn_rewind_plan_make(qn_rewind_plan *plan, const qn_mirror *mirror);

// The rows that are in use in the checkpoint.
QN_INLINE uint64_t qn_wanted_rows(const qn_block_change *change) {
    return change->owners == NULL ? 0 : change->owners->used;
}

// The rows that get a value from the checkpoint.
QN_INLINE uint64_t qn_replaced_rows(const qn_block_change *change) {
    return (change->moved | change->written) & qn_wanted_rows(change);
}

#endif
