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

// Whether it stacks a value, rather than working on those that are stacked.
QN_INLINE bool qn_operation_is_operand(qn_operation operation) {
    return operation <= QN_OPERATION_VALUE;
}

QN_INLINE bool qn_operation_is_binary(qn_operation operation) {
    return operation >= QN_OPERATION_ADD;
}

// Values that lie at equal distances. With a stride of zero they are all one.
typedef struct qn_strided {
    char *first;
    size_t stride;
    qn_kind kind;
} qn_strided;

// No call is for more than QN_CHUNK values, unless it says so, and none is for zero.
typedef struct qn_kernels {
    qn_kind kind; // of which a dense array serves as a register; QN_KIND_STRUCT if there is none
    size_t size;  // of one number
    void (*load)(void *to, qn_strided from, size_t count);
    // left = left `operation` right. The two do not overlap.
    void (*apply)(qn_operation operation, void *left, const void *right, size_t count);
    // A real field gets the one NaN for any. An integer field gets the value truncated and
    // saturated, and stays as it is for a NaN or a division by zero.
    void (*store)(qn_strided to, const void *from, size_t count);
    // to += from * factor, for any count, on distinct arrays of the kernels' own kind.
    void (*add_scaled)(qn_strided to, qn_strided from, double factor, size_t count);
} qn_kernels;

typedef struct qn_real_kernels {
    qn_kernels f32; // loads and stores f32 alone
    qn_kernels f64;
} qn_real_kernels;

// The two give the same bits. The best are the portable ones unless this processor has others.
const qn_real_kernels *qn_portable_kernels(void);
const qn_real_kernels *qn_best_kernels(void);

#endif
