// Copying a block of rows out of the store, and freeing the copy.
#ifndef QUOIN_CHECKPOINT_BLOCK_H
#define QUOIN_CHECKPOINT_BLOCK_H

#include "checkpoint/rowset.h"

// The rows of a block that are in use in the store.
uint64_t qn_rowset_used(const qn_rowset *rowset, uint32_t index);

// Copies a block that has rows from the store. Null if memory runs out or a `copy` hook fails.
qn_block *qn_block_make(const qn_heap *heap, qn_block_ref ref, uint64_t born);
void qn_block_free(const qn_heap *heap, qn_block *block);

#endif
