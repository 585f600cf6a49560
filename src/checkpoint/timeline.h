// What a world's checkpoints share, and what each holds.
//
// The mirror is the world as of the last take or restore. A block that has left the mirror stays
// with the newest checkpoint that it is part of, so a checkpoint's state is the mirror's blocks and
// those of it and all later checkpoints, as far as they were born no later than it.
#ifndef QUOIN_CHECKPOINT_TIMELINE_H
#define QUOIN_CHECKPOINT_TIMELINE_H

#include "checkpoint/mirror.h"
#include "checkpoint/pending.h"

// What a checkpoint holds of a rowset, beside its blocks.
typedef struct qn_rowset_state {
    uint32_t count;
    uint32_t free_link;
    uint32_t link_count;
} qn_rowset_state;

struct qn_checkpoint {
    qn_core *core;
    qn_checkpoint *older;
    qn_checkpoint *newer;
    const char *refusal; // once it is set, nothing below is left
    uint64_t update;     // the mirror's
    uint32_t tick;       // every value that has changed since has a newer stamp
    qn_block *blocks;
    qn_rowset_state *rowsets; // later ones had no rows
    qn_entity *resources;     // by component, in the order registered
    uint32_t rowset_count;
    uint32_t component_count;
    uint32_t free_slot;
    size_t alive;
    uint64_t undo_clock; // see qn_undo_state
    uint64_t receipts;   // the store's
    qn_pending pending;
};

typedef struct qn_timeline {
    qn_mirror mirror; // only while there is a `newest`
    qn_checkpoint *newest;
    qn_checkpoint *refused; // a list through `older`
} qn_timeline;

// Null unless the world has a checkpoint that can be restored, and so a mirror.
QN_INLINE qn_timeline *qn_timeline_active(const qn_core *core) {
    qn_timeline *timeline = core->timeline;
    return timeline != NULL && timeline->newest != NULL ? timeline : NULL;
}

// A rowset that was first mirrored after the checkpoint had no rows then.
QN_INLINE qn_rowset_state qn_checkpoint_rowset(const qn_checkpoint *checkpoint, uint32_t index) {
    return index < checkpoint->rowset_count ? checkpoint->rowsets[index] : (qn_rowset_state){0};
}

// Frees what a checkpoint holds beside its blocks.
void qn_checkpoint_free_state(qn_checkpoint *checkpoint);

// Adds a checkpoint whose blocks have been made, as the `wanted` ones of the mirror's dirty blocks.
void qn_timeline_push(qn_timeline *timeline, qn_checkpoint *checkpoint);

// Makes a checkpoint that the store has been rewound to the newest, and refuses the later ones.
void qn_timeline_return_to(qn_timeline *timeline, qn_checkpoint *checkpoint);

// These three are hooks; see world/core/checkpoint_hooks.h.
void qn_timeline_refuse_all(qn_core *core, const char *why);
void qn_timeline_retype(qn_core *core, const qn_info *info, const qn_type *old);
void qn_timeline_free(qn_core *core);

#endif
