// A sum of doubles without rounding, which is therefore the same in any order of its terms. Shards
// add up with it, since the order there follows from the borders.
#ifndef QUOIN_UPDATE_RUN_EXACT_H
#define QUOIN_UPDATE_RUN_EXACT_H

#include <stdint.h>

enum {
    QN_EXACT_DIGITS = 68 // of 32 bits, from the least double to well above the greatest
};

// Zeroed, it is zero. The digits are wider than they need be, so that carries can wait.
typedef struct qn_exact {
    int64_t digits[QN_EXACT_DIGITS];
    double unbounded; // the sum of the infinite and NaN terms
    uint64_t terms;   // since the last carry
} qn_exact;

void qn_exact_add(qn_exact *sum, double term);
void qn_exact_merge(qn_exact *sum, const qn_exact *other);

// Within a unit in the last place.
double qn_exact_value(const qn_exact *sum);

#endif
