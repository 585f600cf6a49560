// The kernels for integers of any size, kept as a sign and a magnitude so that i64 and u64 mix.
#ifndef QUOIN_UPDATE_WIDE_KERNELS_H
#define QUOIN_UPDATE_WIDE_KERNELS_H

#include "update/kernels.h"

typedef struct qn_wide {
    uint64_t magnitude;
    bool negative; // never of zero
    bool invalid;  // it is undefined
} qn_wide;

// For integers too large for f64 to hold exactly. Their registers hold qn_wide. They saturate at
// UINT64_MAX on either side of zero, and have no `add_scaled`.
const qn_kernels *qn_wide_kernels(void);

#endif
