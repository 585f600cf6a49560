// The running total of a resource's field, while an update adds a term to it for each match.
//
// The field itself is too narrow for that: an f32 stops growing once the total dwarfs the terms, an
// integer saturates on the way to a total that would fit, and fractions never add up to a whole. So
// the total is kept here, and the field only ever receives what it comes to.
#ifndef QUOIN_UPDATE_RUN_SUM_H
#define QUOIN_UPDATE_RUN_SUM_H

#include "update/run/exact.h"
#include "update/wide_kernels.h"

// The total is that of its integers and its reals. Zeroed, it is yet to take the field's value.
typedef struct qn_sum {
    bool begun;
    uint64_t low; // the integers, in 128 bits of two's complement
    uint64_t high;
    double real;
    double lost; // what rounding has dropped from `real`
} qn_sum;

QN_INLINE void qn_sum_add_integer(qn_sum *sum, qn_wide term) {
    // The comparisons give the borrow and the carry.
    if (term.negative) {
        sum->high -= sum->low < term.magnitude;
        sum->low -= term.magnitude;
    } else {
        sum->low += term.magnitude;
        sum->high += sum->low < term.magnitude;
    }
}

// The rounding error of an addition is itself a double. Knuth's way to find it needs no branch on
// which operand is the larger.
QN_INLINE void qn_sum_add_real(qn_sum *sum, double term) {
    double rounded = sum->real + term;
    double term_taken = rounded - sum->real;
    double total_taken = rounded - term_taken;
    sum->lost += (sum->real - total_taken) + (term - term_taken);
    sum->real = rounded;
}

QN_INLINE void qn_sum_merge_integers(qn_sum *sum, const qn_sum *other) {
    sum->low += other->low;
    sum->high += other->high + (sum->low < other->low);
}

double qn_sum_of_reals(const qn_sum *sum);

// A register of terms, as some kernels computed them.
typedef struct qn_terms {
    const qn_kernels *kernels;
    bool integral;
    const void *values;
    const bool *skipped; // by term; null if none is
    size_t count;
    qn_exact *exact; // in a shard it takes the reals, and the field is left as it is; else null
} qn_terms;

// Adds the terms in order, and stores the total in the field.
void qn_sum_add(qn_sum *sum, qn_strided field, const qn_terms *terms);

// Adds what all shards have summed to the field.
void qn_sum_store_whole(qn_sum *integers, double reals, qn_strided field);

#endif
