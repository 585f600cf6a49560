#include "summary/subtotals.h"

#include "summary/rank.h"

#include <math.h>

enum {
    LANES = 32,
    ROWS_AT_ONCE = 4,
    COUNT_SHIFT = 48, // a subtotal of integers has its count above its sum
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

// Runs a statement for each row, several to a turn of the loop. Meanwhile it asks for the next
// chunk's values, which the processor does not foresee while the arrays take turns.
#define FOR_CHUNK_ROWS(row, values, statement)                                  \
    do {                                                                        \
        size_t first = 0;                                                       \
        for (; first + ROWS_AT_ONCE <= (values).count; first += ROWS_AT_ONCE) { \
            prefetch_next_chunk(values, first);                                 \
            for (size_t next = 0; next < ROWS_AT_ONCE; next++) {                \
                const size_t row = first + next;                                \
                statement;                                                      \
            }                                                                   \
        }                                                                       \
        for (; first < (values).count; first++) {                               \
            const size_t row = first;                                           \
            statement;                                                          \
        }                                                                       \
    } while (0)

QN_INLINE void prefetch_next_chunk(qn_term_values values, size_t row) {
    const uintptr_t place = (uintptr_t)qn_term_value_at(values, row);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array's end
    QN_PREFETCH((const void *)(place + QN_SUMMARY_CHUNK * values.array.stride));
}

QN_INLINE void add_to_subtotal(qn_subtotal *subtotal, float value) {
    subtotal->sum += (double)value;
    subtotal->rows += 1;
}

static bool add_floats(qn_tally *tallies, qn_term_values values, qn_summary_space *space) {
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
    qn_subtotal *subtotals = space->subtotals.reals;
    memset(subtotals, 0, space->group_limit * sizeof *subtotals);
    FOR_CHUNK_ROWS(row, values, add_to_subtotal(&subtotals[space->groups[row]], floats[row]));
    for (uint32_t group = 0; group < space->group_limit; group++) {
        if (subtotals[group].rows > 0) {
            tallies[group].rows += (uint32_t)subtotals[group].rows;
            qn_sum_add_real(&tallies[group].as.sum, subtotals[group].sum);
        }
    }
    return true;
}

// `kind` is a constant.
QN_INLINE void add_up_integers(qn_summary_space *space, qn_term_values values, qn_kind kind) {
    const uint64_t one_row = UINT64_C(1) << COUNT_SHIFT;
    uint64_t *subtotals = space->subtotals.integers;
    FOR_CHUNK_ROWS(row, values,
                   subtotals[space->groups[row]] +=
                   one_row + qn_whole_at(kind, qn_term_value_at(values, row)));
}

#define INTEGERS_CASE(kind, size)             \
    case kind:                                \
        add_up_integers(space, values, kind); \
        break;

static void add_integers(qn_tally *tallies, qn_term_values values, qn_summary_space *space) {
    uint64_t *subtotals = space->subtotals.integers;
    memset(subtotals, 0, space->group_limit * sizeof *subtotals);
    switch (values.array.kind) {
        QN_WHOLE_KINDS(INTEGERS_CASE)
    default:
        assert(false);
    }
    for (uint32_t group = 0; group < space->group_limit; group++) {
        if (subtotals[group] != 0) {
            // A negative sum has borrowed from the count, which rounding gives back.
            const uint64_t rows =
                (subtotals[group] + (UINT64_C(1) << (COUNT_SHIFT - 1))) >> COUNT_SHIFT;
            tallies[group].rows += rows;
            qn_sum_add_integer(&tallies[group].as.sum,
                               qn_widen(subtotals[group] - (rows << COUNT_SHIFT), true));
        }
    }
}

bool qn_subtotals_add(qn_tally *tallies, qn_term_values values, qn_summary_space *space) {
    // This also keeps the subtotals within their array.
    if (space->group_limit > values.count) {
        return false;
    }
    if (qn_kind_is_narrow(values.array.kind)) {
        add_integers(tallies, values, space);
        return true;
    }
    return values.array.kind == QN_KIND_F32 && add_floats(tallies, values, space);
}
