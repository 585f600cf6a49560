// The loops that updates are made of. Each works on a register: an array of one kind of number.
//
// A condition is the number 1 or 0. Among integers a result may be undefined, as after a division
// by zero, and so is then all that depends on it, a condition included.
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
    QN_OPERATION_DRAW,
    QN_OPERATION_VALUE,
    // These have one operand.
    QN_OPERATION_NEGATE,
    QN_OPERATION_ABSOLUTE,
    QN_OPERATION_ROOT,
    QN_OPERATION_FLOOR,
    QN_OPERATION_NOT,
    // These have two.
    QN_OPERATION_ADD,
    QN_OPERATION_SUBTRACT,
    QN_OPERATION_MULTIPLY,
    QN_OPERATION_DIVIDE,
    QN_OPERATION_REMAINDER,
    QN_OPERATION_MINIMUM,
    QN_OPERATION_MAXIMUM,
    QN_OPERATION_AND,
    QN_OPERATION_OR,
    QN_OPERATION_EQUAL,
    QN_OPERATION_NOT_EQUAL,
    QN_OPERATION_LESS,
    QN_OPERATION_LESS_EQUAL,
    QN_OPERATION_GREATER,
    QN_OPERATION_GREATER_EQUAL,
    // A condition, the value if it holds, and the value if not.
    QN_OPERATION_CHOOSE,
} qn_operation;

// Whether it stacks a value, rather than working on those that are stacked.
QN_INLINE bool qn_operation_is_operand(qn_operation operation) {
    return operation <= QN_OPERATION_VALUE;
}

QN_INLINE bool qn_operation_is_binary(qn_operation operation) {
    return operation >= QN_OPERATION_ADD && operation < QN_OPERATION_CHOOSE;
}

QN_INLINE bool qn_operation_compares(qn_operation operation) {
    return operation >= QN_OPERATION_EQUAL && operation <= QN_OPERATION_GREATER_EQUAL;
}

QN_INLINE bool qn_operation_is_logical(qn_operation operation) {
    return operation == QN_OPERATION_NOT || operation == QN_OPERATION_AND ||
           operation == QN_OPERATION_OR;
}

// How many values it takes off the stack. It always puts one back.
QN_INLINE uint32_t qn_operation_arity(qn_operation operation) {
    if (qn_operation_is_operand(operation)) {
        return 0;
    }
    if (operation == QN_OPERATION_CHOOSE) {
        return 3;
    }
    return qn_operation_is_binary(operation) ? 2 : 1;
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
    // Replaces each condition by one of two values. None of the three overlap.
    void (*choose)(void *conditions, const void *if_true, const void *if_false, size_t count);
    // A real field gets the one NaN for any. An integer field gets the value truncated and
    // saturated, and stays as it is for a NaN or an undefined result.
    void (*store)(qn_strided to, const void *from, size_t count);
    // to += from * factor, for any count, on distinct arrays of the kernels' own kind.
    void (*add_scaled)(qn_strided to, qn_strided from, double factor, size_t count);
} qn_kernels;

typedef struct qn_real_kernels {
    qn_kernels f32; // loads and stores only f32, and conditions as u8
    qn_kernels f64;
    qn_kernels whole; // integers below 2^52 as doubles, with a NaN for what is undefined
} qn_real_kernels;

// The two give the same bits. The best are the portable ones unless this processor has others.
const qn_real_kernels *qn_portable_kernels(void);
const qn_real_kernels *qn_best_kernels(void);

#endif
