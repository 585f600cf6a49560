// The loops that updates are made of. Each works on a register: an array of one kind of number.
#ifndef QUOIN_UPDATE_KERNELS_H
#define QUOIN_UPDATE_KERNELS_H

#include "base/compiler.h"

#include <quoin/type.h>

enum {
    QN_CHUNK = 256,                   // values in a register; a few of them fit the first cache
    QN_REGISTER_SIZE = QN_CHUNK * 16, // in bytes, for the widest kind of number
};

typedef enum qn_operation {
    QN_OPERATION_FIELD,
    QN_OPERATION_VALUE,
    QN_OPERATION_NEGATE,
    QN_OPERATION_ABSOLUTE,
    // The rest have two operands.
    QN_OPERATION_ADD,
    QN_OPERATION_SUBTRACT,
    QN_OPERATION_MULTIPLY,
    QN_OPERATION_DIVIDE,
    QN_OPERATION_MINIMUM,
    QN_OPERATION_MAXIMUM,
    QN_OPERATION_QUOTIENT, // what division becomes among integers
} qn_operation;

// Values that lie at equal distances. With a stride of zero they are all one.
typedef struct qn_lane {
    char *first;
    size_t stride;
    qn_kind kind;
} qn_lane;

// No call is for more than QN_CHUNK values, unless it says so, and none is for zero.
typedef struct qn_kernels {
    qn_kind kind; // of which a dense array serves as a register; QN_KIND_STRUCT if there is none
    size_t size;  // of one number
    void (*load)(void *to, qn_lane from, size_t count);
    // left = left `operation` right. The two do not overlap.
    void (*apply)(qn_operation operation, void *left, const void *right, size_t count);
    // A real field gets the one NaN for any. An integer field gets the value truncated and
    // saturated, and stays as it is for a NaN or a division by zero.
    void (*store)(qn_lane to, const void *from, size_t count);
    // to += from * factor, for any count, on distinct lanes of the kernels' own kind.
    void (*add_scaled)(qn_lane to, qn_lane from, double factor, size_t count);
} qn_kernels;

typedef struct qn_real_kernels {
    qn_kernels f32; // loads and stores f32 alone
    qn_kernels f64;
} qn_real_kernels;

// The two give the same bits. The best are the portable ones unless this processor has others.
const qn_real_kernels *qn_portable_kernels(void);
const qn_real_kernels *qn_best_kernels(void);

typedef struct qn_wide {
    uint64_t magnitude;
    bool negative; // never of zero
    bool invalid;  // it comes of a division by zero
} qn_wide;

// For integers too large for f64 to hold exactly. Their registers hold qn_wide. They saturate at
// UINT64_MAX on either side of zero, and have no `add_scaled`.
const qn_kernels *qn_wide_kernels(void);

#endif
