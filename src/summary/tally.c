#include "summary/tally.h"

#include "summary/rank.h"
#include "summary/subtotals.h"
#include "type/scalar.h"

#include <math.h>

// `kind` is a constant in the next three.
QN_INLINE void add_to_tally(qn_tally *tally, const char *place, qn_kind kind) {
    if (qn_kind_is_real(kind)) {
        qn_sum_add_real(&tally->as.sum, qn_real_at(kind, place));
    } else {
        qn_sum_add_integer(&tally->as.sum, qn_widen(qn_whole_at(kind, place), kind != QN_KIND_U64));
    }
    tally->rows++;
}

QN_INLINE void sum_as_one(qn_tally *tally, const char *first, size_t stride, size_t count,
                          qn_kind kind) {
    if (qn_kind_is_narrow(kind)) {
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++) {
            sum += qn_whole_at(kind, first + i * stride);
        }
        qn_sum_add_integer(&tally->as.sum, qn_widen(sum, true));
        tally->rows += count;
        return;
    }
    // A copy of the tally can stay in registers.
    qn_tally copy = *tally;
    for (size_t i = 0; i < count; i++) {
        add_to_tally(&copy, first + i * stride, kind);
    }
    *tally = copy;
}

QN_INLINE void sum_of_kind(qn_tally *tallies, const uint32_t *groups, qn_term_values values,
                           qn_kind kind, size_t size) {
    if (groups != NULL) {
        for (size_t i = 0; i < values.count; i++) {
            add_to_tally(&tallies[groups[i]], qn_term_value_at(values, i), kind);
        }
    } else if (values.array.stride == size) {
        // With a constant stride it vectorises.
        sum_as_one(tallies, values.array.first, size, values.count, kind);
    } else {
        sum_as_one(tallies, values.array.first, values.array.stride, values.count, kind);
    }
}

#define SUM_CASE(kind, size)                              \
    case kind:                                            \
        sum_of_kind(tallies, groups, values, kind, size); \
        break;

static void tally_sums(qn_tally *tallies, const uint32_t *groups, qn_term_values values) {
    switch (values.array.kind) {
        QN_WHOLE_KINDS(SUM_CASE)
        SUM_CASE(QN_KIND_F32, 4)
        SUM_CASE(QN_KIND_F64, 8)
    default:
        assert(false);
    }
}

static void tally_rows(qn_tally *tallies, const uint32_t *groups, size_t count) {
    if (groups == NULL) {
        tallies->rows += count;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        tallies[groups[i]].rows++;
    }
}

// Turns the ranks' order around, or back, except that a NaN stays the greatest and so wins. No real
// has the rank zero, which would be taken for it.
static uint64_t invert_rank(uint64_t rank, bool is_real) {
    return is_real && rank == QN_RANK_OF_NAN ? rank : ~rank;
}

static void tally_extremes(const qn_summary_term *measure, const uint32_t *groups,
                           qn_term_values values, uint64_t *ranks) {
    qn_rank_all(ranks, values);
    if (measure->measure == QN_MEASURE_MIN) {
        const bool is_real = qn_kind_is_real(measure->kind);
        for (size_t i = 0; i < values.count; i++) {
            ranks[i] = invert_rank(ranks[i], is_real);
        }
    }
    if (values.absent != NULL) {
        for (size_t i = 0; i < values.count; i++) {
            ranks[i] = values.absent[i] ? 0 : ranks[i];
        }
    }
    qn_tally *tallies = measure->tallies.items;
    if (groups == NULL) {
        uint64_t extreme = tallies->as.extreme;
        for (size_t i = 0; i < values.count; i++) {
            extreme = QN_MAX(extreme, ranks[i]);
        }
        tallies->as.extreme = extreme;
        tallies->rows += values.count;
        return;
    }
    for (size_t i = 0; i < values.count; i++) {
        qn_tally *tally = &tallies[groups[i]];
        tally->as.extreme = QN_MAX(tally->as.extreme, ranks[i]);
        tally->rows++;
    }
}

void qn_tally_add(qn_summary_term *measure, qn_summary_chunk chunk, const uint32_t *groups,
                  qn_summary_space *space) {
    qn_tally *tallies = measure->tallies.items;
    if (measure->measure == QN_MEASURE_ROWS) {
        tally_rows(tallies, groups, chunk.count);
        return;
    }
    qn_term_values values = qn_summary_read(measure, chunk, space);
    if (measure->measure == QN_MEASURE_COUNT) {
        tally_rows(tallies, groups, chunk.count);
    } else if (measure->measure <= QN_MEASURE_MEAN) {
        if (groups == NULL || !qn_subtotals_add(tallies, values, space)) {
            tally_sums(tallies, groups, values);
        }
    } else {
        tally_extremes(measure, groups, values, space->ranks);
    }
    if (values.absent != NULL) {
        for (size_t i = 0; i < values.count; i++) {
            tallies[groups != NULL ? groups[i] : 0].absent += values.absent[i];
        }
    }
}

static qn_scalar sum_of_integers(const qn_sum *sum) {
    if (sum->high == 0) {
        return qn_rank_value(QN_KIND_U64, sum->low);
    }
    if (sum->high == UINT64_MAX && sum->low > INT64_MAX) {
        return qn_scalar_int((int64_t)sum->low);
    }
    return qn_scalar_real((double)(int64_t)sum->high * 0x1p64 + (double)sum->low);
}

static qn_scalar sum_of_tally(const qn_summary_term *measure, const qn_tally *tally) {
    if (!qn_kind_is_real(measure->kind)) {
        return sum_of_integers(&tally->as.sum);
    }
    // Which NaN an addition gives depends on the processor.
    double sum = qn_sum_of_reals(&tally->as.sum);
    return qn_scalar_real(isnan(sum) ? (double)NAN : sum);
}

qn_scalar qn_tally_result(const qn_summary_term *measure, uint32_t group) {
    const qn_tally *tally = &measure->tallies.items[group];
    const uint64_t present = tally->rows - tally->absent;
    if (measure->measure == QN_MEASURE_COUNT) {
        return qn_scalar_int((int64_t)present);
    }
    if (measure->measure == QN_MEASURE_SUM) {
        return sum_of_tally(measure, tally);
    }
    if (present == 0) {
        return (qn_scalar){.kind = QN_SCALAR_NULL};
    }
    if (measure->measure == QN_MEASURE_MEAN) {
        return qn_scalar_real(qn_scalar_as_real(sum_of_tally(measure, tally)) / (double)present);
    }
    uint64_t rank = tally->as.extreme;
    if (measure->measure == QN_MEASURE_MIN) {
        rank = invert_rank(rank, qn_kind_is_real(measure->kind));
    }
    return qn_rank_value(measure->kind, rank);
}
