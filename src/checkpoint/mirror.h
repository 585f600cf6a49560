// A copy of a store's arrays, and the search for the blocks in which the store has come to differ.
//
// A block can differ for two reasons, and each has its own record. Rows that came, went or moved
// are noted in a qn_touched_blocks, whose bits are the dirty bits of the rowset's first array.
// Values that were written in place are found by their change stamps, so the mirror watches every
// column.
#ifndef QUOIN_CHECKPOINT_MIRROR_H
#define QUOIN_CHECKPOINT_MIRROR_H

#include "checkpoint/rowset.h"

typedef struct qn_mirror {
    qn_store *store;
    QN_VECTOR(qn_rowset *) rowsets;       // the records come first
    QN_VECTOR(qn_block_ref) dirty_blocks; // see qn_mirror_list
    uint32_t seen;                        // no stamp was newer when it last equalled the store
    uint64_t updates;                     // how many checkpoints have been taken of it
} qn_mirror;

// It must stay at its address. After a failure, qn_mirror_free is still to be called.
bool qn_mirror_init(qn_mirror *mirror, qn_store *store);
void qn_mirror_free(qn_mirror *mirror);

// Ceases to mirror a rowset, which the caller takes off the list.
void qn_rowset_free(qn_store *store, qn_rowset *rowset);

// Takes in the arrays that are new, and marks as dirty every block that may differ.
bool qn_mirror_scan(qn_mirror *mirror);

// Lists the dirty blocks in `dirty_blocks`, rowset by rowset.
bool qn_mirror_list(qn_mirror *mirror);

// Declares that, with the listed blocks dealt with, the mirror equals the store as of this tick.
void qn_mirror_settle(qn_mirror *mirror, uint32_t tick);

// Marks the blocks of the rows between two counts, given in either order.
void qn_mirror_array_mark_between(qn_mirror_array *array, uint32_t count, uint32_t other);

#endif
