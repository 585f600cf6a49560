// Room that has been promised to the call that is reserving now.
#ifndef QUOIN_STORAGE_LAYOUT_CLAIM_H
#define QUOIN_STORAGE_LAYOUT_CLAIM_H

#include "base/compiler.h"

// The count holds only while `call` is the store's; see qn_claim_add.
typedef struct qn_claim {
    uint64_t call;
    size_t count;
} qn_claim;

#endif
