#include "update/run/exact.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    FRACTION_BITS = 52,
    LEAST_EXPONENT = -1074,
    MOST_TERMS = 1 << 29 // two sums of so many still fit a digit
};

#define DIGIT_BASE (INT64_C(1) << 32)

// Leaves every digit but the last from zero up to the base, which only one form of a sum has.
static void carry_digits(qn_exact *sum) {
    for (int i = 0; i + 1 < QN_EXACT_DIGITS; i++) {
        int64_t kept = (int64_t)((uint64_t)sum->digits[i] & UINT32_MAX);
        sum->digits[i + 1] += (sum->digits[i] - kept) / DIGIT_BASE;
        sum->digits[i] = kept;
    }
    sum->terms = 0;
}

void qn_exact_add(qn_exact *sum, double term) {
    if (!isfinite(term)) {
        sum->unbounded += term;
        return;
    }
    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    uint64_t fraction = bits & ((UINT64_C(1) << FRACTION_BITS) - 1);
    unsigned place = (unsigned)(bits >> FRACTION_BITS) & 0x7FF;
    // All but the least numbers have a leading one that is not stored.
    if (place > 0) {
        fraction |= UINT64_C(1) << FRACTION_BITS;
        place--;
    }
    const int64_t sign = term < 0 ? -1 : 1;
    const uint64_t upper = fraction >> (32 - place % 32);
    int64_t *digits = &sum->digits[place / 32];
    digits[0] += sign * (int64_t)(fraction << place % 32 & UINT32_MAX);
    digits[1] += sign * (int64_t)(upper & UINT32_MAX);
    digits[2] += sign * (int64_t)(upper >> 32);
    if (++sum->terms == MOST_TERMS) {
        carry_digits(sum);
    }
}

void qn_exact_merge(qn_exact *sum, const qn_exact *other) {
    for (int i = 0; i < QN_EXACT_DIGITS; i++) {
        sum->digits[i] += other->digits[i];
    }
    sum->unbounded += other->unbounded;
    carry_digits(sum);
}

double qn_exact_value(const qn_exact *sum) {
    // Which NaN an addition gives depends on the order.
    if (sum->unbounded != 0) {
        return isnan(sum->unbounded) ? (double)NAN : sum->unbounded;
    }
    qn_exact size = *sum;
    carry_digits(&size);
    const bool is_negative = size.digits[QN_EXACT_DIGITS - 1] < 0;
    if (is_negative) {
        for (int i = 0; i < QN_EXACT_DIGITS; i++) {
            size.digits[i] = -size.digits[i];
        }
        carry_digits(&size);
    }
    double total = 0;
    for (int i = 0; i < QN_EXACT_DIGITS; i++) {
        total += ldexp((double)size.digits[i], 32 * i + LEAST_EXPONENT);
    }
    return is_negative ? -total : total;
}
