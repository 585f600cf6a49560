// The running total of a resource's field, while an update adds a term to it for each match.
//
// The field itself is too narrow for that: an f32 stops growing once the total dwarfs the terms, an
// integer saturates on the way to a total that would fit, and fractions never add up to a whole. So
// the total is kept here, and the field only ever receives what it comes to.
#ifndef QUOIN_UPDATE_SUM_H
#define QUOIN_UPDATE_SUM_H

#include "update/kernels.h"

// The total is that of its integers and its reals. Zeroed, it is yet to take the field's value.
typedef struct qn_sum {
    bool begun;
    uint64_t low; // the integers, in 128 bits of two's complement
    uint64_t high;
    double real;
    double lost; // what rounding has dropped from `real`
} qn_sum;

// A register of terms, as some kernels computed them.
typedef struct qn_terms {
    const qn_kernels *kernels;
    bool integral;
    const void *values;
    const bool *skipped; // by term; null if none is
    size_t count;
} qn_terms;

// Adds the terms in order, and stores the total in the field.
void qn_sum_add(qn_sum *sum, qn_strided field, const qn_terms *terms);

#endif
