#include "update/run/sum.h"

#include "type/shape.h"

#include <math.h>

double qn_sum_of_reals(const qn_sum *sum) {
    // After an infinity `lost` is a NaN, and adding zero would drop the sign of a negative zero.
    if (!isfinite(sum->real) || !isfinite(sum->lost) || sum->lost == 0) {
        return sum->real;
    }
    return sum->real + sum->lost;
}

// It saturates, as all of an update's integers do.
static qn_wide total_of_integers(const qn_sum *sum) {
    bool negative = sum->high >> 63 != 0;
    uint64_t low = negative ? 0 - sum->low : sum->low;
    uint64_t high = negative ? 0 - sum->high - (sum->low != 0) : sum->high;
    return (qn_wide){.magnitude = high != 0 ? UINT64_MAX : low, .negative = negative};
}

static void begin(qn_sum *sum, qn_strided field) {
    sum->begun = true;
    if (qn_kind_is_integer(field.kind)) {
        qn_wide start;
        qn_wide_kernels()->load(&start, field, 1);
        qn_sum_add_integer(sum, start);
    } else {
        qn_portable_kernels()->f64.load(&sum->real, field, 1);
    }
}

static void store_total(const qn_sum *sum, qn_strided field) {
    double total = qn_sum_of_reals(sum);
    if (qn_kind_is_integer(field.kind)) {
        qn_wide integers = total_of_integers(sum);
        // Without reals the total needs no double, which would lose its low bits.
        if (total == 0) {
            qn_wide_kernels()->store(field, &integers, 1);
            return;
        }
        total += integers.negative ? -(double)integers.magnitude : (double)integers.magnitude;
    }
    qn_portable_kernels()->f64.store(field, &total, 1);
}

// What would leave an integer field as it is, an undefined result or a NaN, leaves its total so
// too.
static void add_term(qn_sum *sum, bool into_integer, const qn_terms *terms, size_t index) {
    if (terms->kernels->kind == QN_KIND_STRUCT) {
        qn_wide term = ((const qn_wide *)terms->values)[index];
        if (!term.invalid) {
            qn_sum_add_integer(sum, term);
        }
        return;
    }
    double term = terms->kernels->kind == QN_KIND_F32 ? ((const float *)terms->values)[index]
                                                      : ((const double *)terms->values)[index];
    if (into_integer && isnan(sum->real + term)) {
        return;
    }
    if (terms->integral) {
        qn_sum_add_integer(sum, (qn_wide){.magnitude = (uint64_t)fabs(term), .negative = term < 0});
    } else if (terms->exact != NULL) {
        qn_exact_add(terms->exact, term);
    } else {
        qn_sum_add_real(sum, term);
    }
}

void qn_sum_add(qn_sum *sum, qn_strided field, const qn_terms *terms) {
    bool any = false;
    for (size_t i = 0; i < terms->count; i++) {
        if (terms->skipped != NULL && terms->skipped[i]) {
            continue;
        }
        sum->begun |= terms->exact != NULL;
        if (!sum->begun) {
            begin(sum, field);
        }
        add_term(sum, qn_kind_is_integer(field.kind), terms, i);
        any = true;
    }
    if (any && terms->exact == NULL) {
        store_total(sum, field);
    }
}

void qn_sum_store_whole(qn_sum *integers, double reals, qn_strided field) {
    begin(integers, field);
    if (!qn_kind_is_integer(field.kind) || !isnan(reals)) {
        qn_sum_add_real(integers, reals);
    }
    store_total(integers, field);
}
