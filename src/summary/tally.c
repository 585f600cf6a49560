#include "summary/tally.h"

#include "summary/rank.h"
#include "type/scalar.h"

#include <math.h>

static qn_wide widen(uint64_t bits, bool is_signed) {
    bool negative = is_signed && bits >> 63 != 0;
    return (qn_wide){.magnitude = negative ? 0 - bits : bits, .negative = negative};
}

// `kind` is a constant in the next three.
QN_INLINE void add_to_tally(qn_tally *tally, const char *place, qn_kind kind) {
    if (qn_kind_is_real(kind)) {
        qn_sum_add_real(&tally->as.sum, qn_real_at(kind, place));
    } else if (kind == QN_KIND_I64 || kind == QN_KIND_U64) {
        qn_sum_add_integer(&tally->as.sum, widen(qn_whole_at(kind, place), kind == QN_KIND_I64));
    } else {
        tally->narrow += qn_whole_at(kind, place);
    }
    tally->rows++;
}

// A copy of the tally can stay in registers.
QN_INLINE void sum_as_one(qn_tally *tally, const char *first, size_t stride, size_t count,
                          qn_kind kind) {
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

enum {
    LANES = 32
};

// The greatest size of some floats, and about the least that is not zero. A loop vectorises only
// if it keeps these apart for each of its lanes.
typedef struct float_sizes {
    float most[LANES];
    float least[LANES];
} float_sizes;

QN_INLINE void note_sizes(float_sizes *restrict sizes, const float *restrict values, size_t count) {
    for (size_t lane = 0; lane < count; lane++) {
        const float size = fabsf(values[lane]);
        // The next float down serves as well, and turns a zero into a NaN, which is passed over.
        uint32_t bits;
        memcpy(&bits, &size, sizeof bits);
        bits--;
        float below;
        memcpy(&below, &bits, sizeof below);
        sizes->most[lane] = QN_MAX(size, sizes->most[lane]);
        sizes->least[lane] = QN_MIN(below, sizes->least[lane]);
    }
}

// Whether doubles can add up any of a chunk's floats without rounding. A double has 29 bits more,
// of which the chunk's length takes 10, so the floats must be within 19 bits of each other.
static bool add_up_exactly(const float *values, size_t count) {
    _Static_assert(QN_SUMMARY_CHUNK <= 1 << 10, "a longer chunk needs more bits");
    float_sizes sizes;
    for (size_t lane = 0; lane < LANES; lane++) {
        sizes.most[lane] = 0;
        sizes.least[lane] = INFINITY;
    }
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        note_sizes(&sizes, values + done, LANES);
    }
    note_sizes(&sizes, values + done, count - done);
    float most = 0;
    float least = INFINITY;
    for (size_t lane = 0; lane < LANES; lane++) {
        most = QN_MAX(most, sizes.most[lane]);
        least = QN_MIN(least, sizes.least[lane]);
    }
    return (double)most <= (double)least * 0x1p19;
}

// Where no addition can round, only each group's total needs compensating and not each value.
// Returns false, having added nothing, if that is not so or would not pay.
static bool tally_floats_plainly(const qn_summary_term *measure, const uint32_t *groups,
                                 qn_term_values values, qn_summary_space *space) {
    if (groups == NULL || values.array.kind != QN_KIND_F32 ||
        measure->tallies.count > values.count) {
        return false;
    }
    const float *floats = (const float *)values.array.first;
    if (values.array.stride != sizeof(float)) {
        for (size_t i = 0; i < values.count; i++) {
            space->floats[i] = *(const float *)qn_term_value_at(values, i);
        }
        floats = space->floats;
    }
    if (!add_up_exactly(floats, values.count)) {
        return false;
    }
    qn_subtotal *subtotals = space->subtotals;
    memset(subtotals, 0, measure->tallies.count * sizeof *subtotals);
    for (size_t i = 0; i < values.count; i++) {
        const qn_subtotal old = subtotals[groups[i]];
        subtotals[groups[i]] = (qn_subtotal){old.rows + 1, old.sum + (double)floats[i]};
    }
    for (uint32_t group = 0; group < measure->tallies.count; group++) {
        if (subtotals[group].rows > 0) {
            qn_tally *tally = &measure->tallies.items[group];
            tally->rows += (uint32_t)subtotals[group].rows;
            qn_sum_add_real(&tally->as.sum, subtotals[group].sum);
        }
    }
    return true;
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
        if (!tally_floats_plainly(measure, groups, values, space)) {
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

void qn_tally_settle(qn_tally *tally) {
    if (tally->narrow != 0) {
        qn_sum_add_integer(&tally->as.sum, widen(tally->narrow, true));
        tally->narrow = 0;
    }
}

static qn_scalar sum_of_integers(qn_tally tally) {
    qn_tally_settle(&tally);
    const qn_sum *sum = &tally.as.sum;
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
        return sum_of_integers(*tally);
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
