// A comparison of a number is turned into a test for a range, in the field's own type. That is one
// loop for all six operators, and it vectorises.
#include "query/match/compare.h"

#include "base/bits.h"
#include "type/scalar.h"

#include <float.h>
#include <math.h>

enum {
    CACHE_LINE = 64,
    BYTES_AHEAD = 4096
};

// It holds the numbers from `low` to `high`, except `but`. A NaN lies in no range.
typedef struct number_range {
    double low;
    double high;
    double but; // a NaN, which equals nothing, unless the operator is < or >
} number_range;

typedef struct field_array {
    const char *first;
    size_t stride;
} field_array;

bool qn_compare_value(const qn_node *node, const void *value) {
    const void *field = qn_field_in(&node->field, value);
    if (field == NULL) {
        return false;
    }
    int order = qn_scalar_order(qn_scalar_load(node->field.type, field), node->value);
    return qn_compare_accepts(node->clause->compare, order);
}

// That of != is that of ==, and the caller takes the other rows.
static number_range range_of(qn_compare compare, double value) {
    switch (compare) {
    case QN_COMPARE_LESS:
        return (number_range){-HUGE_VAL, value, value};
    case QN_COMPARE_LESS_EQUAL:
        return (number_range){-HUGE_VAL, value, (double)NAN};
    case QN_COMPARE_GREATER:
        return (number_range){value, HUGE_VAL, value};
    case QN_COMPARE_GREATER_EQUAL:
        return (number_range){value, HUGE_VAL, (double)NAN};
    default:
        return (number_range){value, value, (double)NAN};
    }
}

// The integers from `least` to `most` that lie in a range. If there are none, `low` is above
// `high`.
static number_range integers_in(number_range range, double least, double most) {
    if (!(range.low <= most && range.high >= least)) {
        return (number_range){1, 0, 0};
    }
    // Truncating moves an end by less than one, and perhaps out of the range.
    double low = (double)(int64_t)QN_MAX(range.low, least);
    double high = (double)(int64_t)QN_MIN(range.high, most);
    if (low < range.low || low == range.but) {
        low++;
    }
    if (high > range.high || high == range.but) {
        high--;
    }
    return (number_range){low, high, 0};
}

// A range of integers, as one signed comparison: adding `shift` wraps its low end round to
// INT32_MIN, and all that lies outside it to above `limit`.
typedef struct integer_test {
    uint32_t shift;
    int32_t limit;
} integer_test;

static integer_test integer_test_of(number_range range) {
    int64_t low = (int64_t)range.low;
    int64_t high = (int64_t)range.high;
    return (integer_test){(uint32_t)(INT32_MIN - low), (int32_t)(INT32_MIN + (high - low))};
}

// `&` in place of `&&` keeps the loops free of branches.
#define INTEGER_TEST(Field) const integer_test test = integer_test_of(range)
#define INTEGER_OUTSIDE(field) ((int32_t)((uint32_t)(field) + test.shift) > test.limit)
#define REAL_TEST(Field)                  \
    const Field low = (Field)range.low;   \
    const Field high = (Field)range.high; \
    const Field but = (Field)range.but
#define REAL_OUTSIDE(field) (!(((field) >= low) & ((field) <= high) & ((field) != but)))

// The loop that takes the rows comes between two tests, and the processor loses the trail
// meanwhile.
QN_INLINE void prefetch_ahead(const char *first, size_t stride) {
    for (size_t offset = 0; offset < QN_BLOCK * stride; offset += QN_MAX(stride, CACHE_LINE)) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array's end
        QN_PREFETCH((const void *)((uintptr_t)first + BYTES_AHEAD + offset));
    }
}

// Copies the fields of a whole block side by side, as vectors are loaded. `size` is a constant.
QN_INLINE void gather_block(const char *first, size_t stride, size_t size, void *buffer) {
    for (size_t row = 0; row < QN_BLOCK; row++) {
        memcpy((char *)buffer + row * size, first + row * stride, size);
    }
}

// Defines a function that narrows masks to the rows within a range, or with `invert` to the others.
// Its first loop is for the commonest case, whole blocks of a column of bare numbers.
#define DEFINE_NARROW(name, Field, FAMILY)                                                 \
    static void name(field_array fields, number_range range, bool invert, uint64_t *masks, \
                     uint32_t count) {                                                     \
        FAMILY##_TEST(Field);                                                              \
        const uint64_t flip = invert ? 0 : UINT64_MAX;                                     \
        const size_t dense_count = fields.stride == sizeof(Field) ? count : 0;             \
        size_t block = 0;                                                                  \
        for (; block < dense_count && masks[block] == UINT64_MAX; block++) {               \
            const Field *dense = (const Field *)fields.first + block * QN_BLOCK;           \
            uint64_t outside = 0;                                                          \
            prefetch_ahead((const char *)dense, sizeof(Field));                            \
            QN_BITS_WHERE(outside, row, FAMILY##_OUTSIDE(dense[row]));                     \
            masks[block] = outside ^ flip;                                                 \
        }                                                                                  \
        for (; block < count; block++) {                                                   \
            const char *first = fields.first + block * QN_BLOCK * fields.stride;           \
            uint64_t outside = 0;                                                          \
            if (masks[block] == UINT64_MAX) {                                              \
                Field gathered[QN_BLOCK];                                                  \
                prefetch_ahead(first, fields.stride);                                      \
                gather_block(first, fields.stride, sizeof(Field), gathered);               \
                QN_BITS_WHERE(outside, row, FAMILY##_OUTSIDE(gathered[row]));              \
            } else {                                                                       \
                QN_FOR_BITS(row, masks[block]) {                                           \
                    Field field = *(const Field *)(first + row * fields.stride);           \
                    outside |= (uint64_t)FAMILY##_OUTSIDE(field) << row;                   \
                }                                                                          \
            }                                                                              \
            masks[block] &= outside ^ flip;                                                \
        }                                                                                  \
    }

DEFINE_NARROW(narrow_i8, int8_t, INTEGER)
DEFINE_NARROW(narrow_i16, int16_t, INTEGER)
DEFINE_NARROW(narrow_i32, int32_t, INTEGER)
DEFINE_NARROW(narrow_u8, uint8_t, INTEGER)
DEFINE_NARROW(narrow_u16, uint16_t, INTEGER)
DEFINE_NARROW(narrow_u32, uint32_t, INTEGER)
DEFINE_NARROW(narrow_f32, float, REAL)
DEFINE_NARROW(narrow_f64, double, REAL)

typedef struct number_kind {
    void (*narrow)(field_array fields, number_range range, bool invert, uint64_t *masks,
                   uint32_t count);
    double least; // of an integer
    double most;
} number_kind;

// The kinds whose every value is a double.
static const number_kind number_kinds[QN_KIND_LIST + 1] = {
    [QN_KIND_I8] = {narrow_i8, INT8_MIN, INT8_MAX},
    [QN_KIND_I16] = {narrow_i16, INT16_MIN, INT16_MAX},
    [QN_KIND_I32] = {narrow_i32, INT32_MIN, INT32_MAX},
    [QN_KIND_ENUM] = {narrow_i32, INT32_MIN, INT32_MAX},
    [QN_KIND_U8] = {narrow_u8, 0, UINT8_MAX},
    [QN_KIND_U16] = {narrow_u16, 0, UINT16_MAX},
    [QN_KIND_U32] = {narrow_u32, 0, UINT32_MAX},
    [QN_KIND_F32] = {narrow_f32, 0, 0},
    [QN_KIND_F64] = {narrow_f64, 0, 0},
};

// Whether the field's type holds the term's value exactly, or needs only the integers beside it.
static bool has_exact_range(const qn_node *node) {
    qn_kind kind = node->field.type->kind;
    if (node->field.hops != NULL || number_kinds[kind].narrow == NULL) {
        return false;
    }
    double value = qn_scalar_as_real(node->value);
    if (kind == QN_KIND_F32) {
        // A value that is in range was rounded to an f32 when it was given.
        return node->value.kind == QN_SCALAR_REAL && fabs(value) <= (double)FLT_MAX;
    }
    return kind != QN_KIND_F64 || node->value.kind == QN_SCALAR_REAL || fabs(value) < 0x1p53;
}

static bool is_test_of_bool(const qn_node *node) {
    const qn_compare compare = node->clause->compare;
    return node->field.hops == NULL && node->field.type->kind == QN_KIND_BOOL &&
           node->value.kind == QN_SCALAR_BOOL &&
           (compare == QN_COMPARE_EQUAL || compare == QN_COMPARE_NOT_EQUAL);
}

void qn_compare_rows(const qn_node *node, const qn_column *column, uint32_t first, uint64_t *masks,
                     uint32_t count) {
    const char *values = qn_column_at(column, first);
    if (is_test_of_bool(node)) {
        // Any byte but zero is true, so the rows are told apart by whether theirs is zero.
        const bool wants_true =
            node->value.as.boolean == (node->clause->compare == QN_COMPARE_EQUAL);
        const field_array fields = {values + node->field.offset, column->size};
        narrow_u8(fields, (number_range){0, 0, 0}, wants_true, masks, count);
        return;
    }
    if (has_exact_range(node)) {
        const number_kind *kind = &number_kinds[node->field.type->kind];
        number_range range = range_of(node->clause->compare, qn_scalar_as_real(node->value));
        bool invert = node->clause->compare == QN_COMPARE_NOT_EQUAL;
        if (kind->least < kind->most) {
            range = integers_in(range, kind->least, kind->most);
            // The test for integers has no empty range, but none is the opposite of all.
            if (range.low > range.high) {
                range = (number_range){kind->least, kind->most, 0};
                invert = !invert;
            }
        }
        field_array fields = {values + node->field.offset, column->size};
        kind->narrow(fields, range, invert, masks, count);
        return;
    }
    for (size_t block = 0; block < count; block++) {
        uint64_t passed = 0;
        QN_FOR_BITS(row, masks[block]) {
            const char *value = values + (block * QN_BLOCK + row) * column->size;
            passed |= (uint64_t)qn_compare_value(node, value) << row;
        }
        masks[block] = passed;
    }
}
