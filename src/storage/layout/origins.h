// Counts by which a receiver of remote entities tells that the world has been put back under it;
// see world/component/origin.h. A restore takes none of them back.
#ifndef QUOIN_STORAGE_LAYOUT_ORIGINS_H
#define QUOIN_STORAGE_LAYOUT_ORIGINS_H

#include "base/compiler.h"

typedef struct qn_origin_counts {
    uint64_t replacements;
    uint64_t setbacks;
    uint64_t receipts;
    uint32_t receivers;
} qn_origin_counts;

#endif
