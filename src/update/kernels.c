// The kernels for reals. Each loop is written once, and inlined into a function for each processor.
#include "update/kernels.h"

#include <math.h>

#if defined(__GNUC__) && defined(__x86_64__) && !defined(__AVX2__) && !defined(_WIN32)
#define HAS_AVX2_KERNELS
#endif

// Calls an inlined loop over an array, with the stride as a constant if the array is dense, so
// that the compiler can vectorise it.
#define OVER_STRIDED(loop, Field, array, ...)                                          \
    ((array).stride == sizeof(Field) ? loop((array).first, sizeof(Field), __VA_ARGS__) \
                                     : loop((array).first, (array).stride, __VA_ARGS__))

#define EACH(statement)                  \
    for (size_t i = 0; i < count; i++) { \
        statement;                       \
    }

#define DEFINE_LOAD(name, Field, Real)                                               \
    QN_INLINE void name(const char *restrict from, size_t stride, Real *restrict to, \
                        size_t count) {                                              \
        if (stride == 0) {                                                           \
            Real value = (Real)((const Field *)from)[0];                             \
            EACH(to[i] = value)                                                      \
        } else {                                                                     \
            EACH(to[i] = (Real)((const Field *)(from + i * stride))[0])              \
        }                                                                            \
    }

// Which NaN an operation gives depends on the processor and on the order of its operands.
#define CANONICAL(Real, value) ((value) == (value) ? (value) : (Real)NAN)

#define DEFINE_REAL_STORE(name, Field, Real)                                         \
    QN_INLINE void name(char *restrict to, size_t stride, const Real *restrict from, \
                        size_t count) {                                              \
        for (size_t i = 0; i < count; i++) {                                         \
            Field value = (Field)from[i];                                            \
            *(Field *)(to + i * stride) = CANONICAL(Field, value);                   \
        }                                                                            \
    }

// A double holds the limits of up to 32 bits exactly, so those can be clamped without a branch. It
// rounds the upper limit of 64 bits up, so converting that back would overflow; and it may round
// the old value, so for a NaN such a field is not written at all.
#define DEFINE_INTEGER_STORE(name, Field, least, most)                                 \
    QN_INLINE void name(char *restrict to, size_t stride, const double *restrict from, \
                        size_t count) {                                                \
        for (size_t i = 0; i < count; i++) {                                           \
            Field *field = (Field *)(to + i * stride);                                 \
            double old = (double)*field;                                               \
            double value = from[i] == from[i] ? from[i] : old;                         \
            value = value > (double)(least) ? value : (double)(least);                 \
            value = value < (double)(most) ? value : (double)(most);                   \
            if (sizeof(Field) < sizeof(double)) {                                      \
                *field = (Field)value;                                                 \
            } else if (from[i] == from[i]) {                                           \
                *field = value == (double)(most) ? (most) : (Field)value;              \
            }                                                                          \
        }                                                                              \
    }

// Whether `a - trunc(a / b) * b` is exact in doubles. It is if the product needs no rounding: a
// quotient of up to 28 bits times a divisor of 24, or a quotient of 0 or 1 times any.
QN_INLINE bool has_quick_remainder(double a, double b) {
    double reach = (double)(float)b == b ? 0x1p28 : 2;
    return (fabs(a) < fabs(b) * reach) & (fabs(b) < HUGE_VAL);
}

// Both ways to the truncated remainder are exact, so it does not show which one a chunk took.
// `wrap` gives that the divisor's sign. Rounding may then reach the divisor, which counts as zero.
#define DEFINE_REMAINDER(suffix, Real)                                                          \
    QN_INLINE Real wrap_##suffix(Real rest, Real divisor) {                                     \
        bool crosses = ((rest < 0) != (divisor < 0)) & (fabs((double)divisor) < HUGE_VAL);      \
        Real wrapped = crosses ? rest + divisor : rest;                                         \
        return ((wrapped == 0) | (wrapped == divisor)) ? 0 : wrapped;                           \
    }                                                                                           \
    QN_INLINE Real quick_remainder_##suffix(double a, double b) {                               \
        return wrap_##suffix((Real)(a - trunc(a / b) * b), (Real)b);                            \
    }                                                                                           \
    QN_INLINE void remainder_##suffix(Real *restrict a, const Real *restrict b, size_t count) { \
        size_t quick = 0;                                                                       \
        EACH(quick += has_quick_remainder((double)a[i], (double)b[i]))                          \
        if (quick == count) {                                                                   \
            EACH(a[i] = quick_remainder_##suffix((double)a[i], (double)b[i]))                   \
        } else {                                                                                \
            EACH(a[i] = wrap_##suffix((Real)fmod((double)a[i], (double)b[i]), b[i]))            \
        }                                                                                       \
    }

// `RESULT` makes what is stored of a comparison of a[i] with b[i].
#define DEFINE_COMPARISONS(suffix, Real, RESULT)                              \
    QN_INLINE void compare_##suffix(qn_operation operation, Real *restrict a, \
                                    const Real *restrict b, size_t count) {   \
        switch (operation) {                                                  \
        case QN_OPERATION_EQUAL:                                              \
            EACH(a[i] = RESULT(Real, a[i] == b[i])) break;                    \
        case QN_OPERATION_NOT_EQUAL:                                          \
            EACH(a[i] = RESULT(Real, a[i] != b[i])) break;                    \
        case QN_OPERATION_LESS:                                               \
            EACH(a[i] = RESULT(Real, a[i] < b[i])) break;                     \
        case QN_OPERATION_LESS_EQUAL:                                         \
            EACH(a[i] = RESULT(Real, a[i] <= b[i])) break;                    \
        case QN_OPERATION_GREATER:                                            \
            EACH(a[i] = RESULT(Real, a[i] > b[i])) break;                     \
        default:                                                              \
            EACH(a[i] = RESULT(Real, a[i] >= b[i]))                           \
        }                                                                     \
    }

#define TRUTH(Real, holds) ((holds) ? (Real)1 : (Real)0)

// Integers are finite, so the product is zero unless one of them is undefined.
#define TRUTH_IF_DEFINED(Real, holds) (TRUTH(Real, holds) + (a[i] + b[i]) * 0)

// A NaN on either side of `min` or `max` is the result. `|` in place of `||` keeps the loops free
// of branches. A condition that is undefined is neither 0 nor 1, and so stays in its place.
#define DEFINE_ARITHMETIC(suffix, Real, absolute, root, round_down)                               \
    QN_INLINE void apply_##suffix(qn_operation operation, Real *restrict a,                       \
                                  const Real *restrict b, size_t count) {                         \
        switch (operation) {                                                                      \
        case QN_OPERATION_NEGATE:                                                                 \
            EACH(a[i] = -a[i]) break;                                                             \
        case QN_OPERATION_ABSOLUTE:                                                               \
            EACH(a[i] = absolute(a[i])) break;                                                    \
        case QN_OPERATION_ROOT:                                                                   \
            EACH(a[i] = root(a[i])) break;                                                        \
        case QN_OPERATION_FLOOR:                                                                  \
            EACH(a[i] = round_down(a[i])) break;                                                  \
        case QN_OPERATION_NOT:                                                                    \
            EACH(a[i] = 1 - a[i]) break;                                                          \
        case QN_OPERATION_ADD:                                                                    \
            EACH(a[i] += b[i]) break;                                                             \
        case QN_OPERATION_SUBTRACT:                                                               \
            EACH(a[i] -= b[i]) break;                                                             \
        case QN_OPERATION_MULTIPLY:                                                               \
            EACH(a[i] *= b[i]) break;                                                             \
        case QN_OPERATION_DIVIDE:                                                                 \
            EACH(a[i] /= b[i]) break;                                                             \
        case QN_OPERATION_REMAINDER:                                                              \
            remainder_##suffix(a, b, count);                                                      \
            break;                                                                                \
        case QN_OPERATION_MINIMUM:                                                                \
            EACH(a[i] = ((a[i] < b[i]) | (a[i] != a[i])) ? a[i] : b[i]) break;                    \
        case QN_OPERATION_MAXIMUM:                                                                \
            EACH(a[i] = ((a[i] > b[i]) | (a[i] != a[i])) ? a[i] : b[i]) break;                    \
        case QN_OPERATION_AND:                                                                    \
            EACH(Real right = b[i]; a[i] = a[i] == 1 ? right : a[i]) break;                       \
        case QN_OPERATION_OR:                                                                     \
            EACH(Real right = b[i]; a[i] = a[i] == 0 ? right : a[i]) break;                       \
        default:                                                                                  \
            compare_##suffix(operation, a, b, count);                                             \
        }                                                                                         \
    }                                                                                             \
    QN_INLINE void choose_##suffix(Real *restrict conditions, const Real *restrict if_true,       \
                                   const Real *restrict if_false, size_t count) {                 \
        for (size_t i = 0; i < count; i++) {                                                      \
            Real yes = if_true[i];                                                                \
            Real no = if_false[i];                                                                \
            Real unless_true = conditions[i] == 0 ? no : conditions[i];                           \
            conditions[i] = conditions[i] == 1 ? yes : unless_true;                               \
        }                                                                                         \
    }                                                                                             \
    QN_INLINE void scale_##suffix(char *restrict to, size_t to_stride, const char *restrict from, \
                                  size_t from_stride, Real factor, size_t count) {                \
        for (size_t i = 0; i < count; i++) {                                                      \
            Real *field = (Real *)(to + i * to_stride);                                           \
            Real product = *(const Real *)(from + i * from_stride) * factor;                      \
            Real sum = *field + product;                                                          \
            *field = CANONICAL(Real, sum);                                                        \
        }                                                                                         \
    }                                                                                             \
    QN_INLINE void add_scaled_##suffix(qn_strided to, qn_strided from, Real factor,               \
                                       size_t count) {                                            \
        if (to.stride == sizeof(Real) && from.stride == sizeof(Real)) {                           \
            scale_##suffix(to.first, sizeof(Real), from.first, sizeof(Real), factor, count);      \
        } else if (to.stride == sizeof(Real) && from.stride == 0) {                               \
            scale_##suffix(to.first, sizeof(Real), from.first, 0, factor, count);                 \
        } else {                                                                                  \
            scale_##suffix(to.first, to.stride, from.first, from.stride, factor, count);          \
        }                                                                                         \
    }

#define INTEGER_KINDS(X)                  \
    X(I8, int8_t, INT8_MIN, INT8_MAX)     \
    X(I16, int16_t, INT16_MIN, INT16_MAX) \
    X(I32, int32_t, INT32_MIN, INT32_MAX) \
    X(I64, int64_t, INT64_MIN, INT64_MAX) \
    X(U8, uint8_t, 0, UINT8_MAX)          \
    X(U16, uint16_t, 0, UINT16_MAX)       \
    X(U32, uint32_t, 0, UINT32_MAX)       \
    X(U64, uint64_t, 0, UINT64_MAX)

// Only the store into a dense array vectorises, and the other has branches that a processor cannot
// foresee. So fields that lie apart are put side by side for it, and then back.
#define DEFINE_PACKED_STORE(name, store, Field)                                               \
    QN_INLINE void name(char *restrict to, size_t stride, const double *restrict from,        \
                        size_t count) {                                                       \
        if (stride <= sizeof(Field) || sizeof(Field) == sizeof(double) || count > QN_CHUNK) { \
            store(to, stride, from, count);                                                   \
            return;                                                                           \
        }                                                                                     \
        Field packed[QN_CHUNK];                                                               \
        EACH(packed[i] = *(const Field *)(to + i * stride))                                   \
        store((char *)packed, sizeof(Field), from, count);                                    \
        EACH(*(Field *)(to + i * stride) = packed[i])                                         \
    }

#define DEFINE_INTEGER_LOOPS(KIND, Field, least, most)     \
    DEFINE_LOAD(load_##KIND, Field, double)                \
    DEFINE_INTEGER_STORE(clamp_##KIND, Field, least, most) \
    DEFINE_PACKED_STORE(store_##KIND, clamp_##KIND, Field)

// NOLINTBEGIN(misc-redundant-expression): a value differs from itself if it is a NaN
INTEGER_KINDS(DEFINE_INTEGER_LOOPS)
DEFINE_LOAD(load_F32, float, double)
DEFINE_LOAD(load_F64, double, double)
DEFINE_LOAD(load_single, float, float)
DEFINE_REAL_STORE(store_F32, float, double)
DEFINE_REAL_STORE(store_F64, double, double)
DEFINE_REAL_STORE(store_single, float, float)
DEFINE_LOAD(load_condition, uint8_t, float)
DEFINE_REMAINDER(single, float)
DEFINE_REMAINDER(double, double)
DEFINE_COMPARISONS(single, float, TRUTH)
DEFINE_COMPARISONS(double, double, TRUTH)
DEFINE_COMPARISONS(whole, double, TRUTH_IF_DEFINED)
DEFINE_ARITHMETIC(single, float, fabsf, sqrtf, floorf)
DEFINE_ARITHMETIC(double, double, fabs, sqrt, floor)
// NOLINTEND(misc-redundant-expression)

// Below 2^52 a quotient or a root never rounds up to the next integer, and no product here rounds.
// A remainder by zero and the root of a negative number are NaNs by themselves.
QN_INLINE void apply_whole(qn_operation operation, double *restrict a, const double *restrict b,
                           size_t count) {
    if (operation == QN_OPERATION_DIVIDE) {
        EACH(a[i] = trunc(a[i] / (b[i] == 0 ? (double)NAN : b[i])))
    } else if (operation == QN_OPERATION_REMAINDER) {
        EACH(a[i] = quick_remainder_double(a[i], b[i]))
    } else if (operation == QN_OPERATION_ROOT) {
        EACH(a[i] = trunc(sqrt(a[i])))
    } else {
        compare_whole(operation, a, b, count);
    }
}

static bool differs_among_integers(qn_operation operation) {
    return operation == QN_OPERATION_DIVIDE || operation == QN_OPERATION_REMAINDER ||
           operation == QN_OPERATION_ROOT || qn_operation_compares(operation);
}

QN_INLINE void store_condition(char *restrict to, size_t stride, const float *restrict from,
                               size_t count){EACH(*(uint8_t *)(to + i * stride) = from[i] != 0)}

QN_INLINE void load_float(void *to, qn_strided from, size_t count) {
    if (QN_LIKELY(from.kind == QN_KIND_F32)) {
        OVER_STRIDED(load_single, float, from, to, count);
    } else {
        OVER_STRIDED(load_condition, uint8_t, from, to, count);
    }
}

QN_INLINE void store_float(qn_strided to, const void *from, size_t count) {
    if (QN_LIKELY(to.kind == QN_KIND_F32)) {
        OVER_STRIDED(store_single, float, to, from, count);
    } else {
        OVER_STRIDED(store_condition, uint8_t, to, from, count);
    }
}

#define NUMBER_KINDS(X) INTEGER_KINDS(X) X(F32, float, 0, 0) X(F64, double, 0, 0)

#define LOAD_CASE(KIND, Field, least, most)                \
    case QN_KIND_##KIND:                                   \
        OVER_STRIDED(load_##KIND, Field, from, to, count); \
        break;

#define STORE_CASE(KIND, Field, least, most)                \
    case QN_KIND_##KIND:                                    \
        OVER_STRIDED(store_##KIND, Field, to, from, count); \
        break;

QN_INLINE void load_double(void *to, qn_strided from, size_t count) {
    switch (from.kind) {
        NUMBER_KINDS(LOAD_CASE)
    default:
        break;
    }
}

QN_INLINE void store_double(qn_strided to, const void *from, size_t count) {
    switch (to.kind) {
        NUMBER_KINDS(STORE_CASE)
    default:
        break;
    }
}

// clang-format off
#define DEFINE_KERNELS(name, TARGET)                                                               \
    TARGET static void name##_load_f32(void *to, qn_strided from, size_t count) {                  \
        load_float(to, from, count);                                                               \
    }                                                                                              \
    TARGET static void name##_load_f64(void *to, qn_strided from, size_t count) {                  \
        load_double(to, from, count);                                                              \
    }                                                                                              \
    TARGET static void name##_apply_f32(qn_operation how, void *a, const void *b, size_t count) {  \
        apply_single(how, a, b, count);                                                            \
    }                                                                                              \
    TARGET static void name##_apply_f64(qn_operation how, void *a, const void *b, size_t count) {  \
        apply_double(how, a, b, count);                                                            \
    }                                                                                              \
    TARGET static void name##_apply_whole(qn_operation how, void *a, const void *b,                \
                                          size_t count) {                                          \
        if (differs_among_integers(how)) {                                                         \
            apply_whole(how, a, b, count);                                                         \
        } else {                                                                                   \
            name##_apply_f64(how, a, b, count);                                                    \
        }                                                                                          \
    }                                                                                              \
    TARGET static void name##_choose_f32(void *to, const void *yes, const void *no, size_t count) {\
        choose_single(to, yes, no, count);                                                         \
    }                                                                                              \
    TARGET static void name##_choose_f64(void *to, const void *yes, const void *no, size_t count) {\
        choose_double(to, yes, no, count);                                                         \
    }                                                                                              \
    TARGET static void name##_store_f32(qn_strided to, const void *from, size_t count) {           \
        store_float(to, from, count);                                                              \
    }                                                                                              \
    TARGET static void name##_store_f64(qn_strided to, const void *from, size_t count) {           \
        store_double(to, from, count);                                                             \
    }                                                                                              \
    TARGET static void name##_add_f32(qn_strided to, qn_strided from, double factor,               \
                                      size_t count) {                                              \
        add_scaled_single(to, from, (float)factor, count);                                         \
    }                                                                                              \
    TARGET static void name##_add_f64(qn_strided to, qn_strided from, double factor,               \
                                      size_t count) {                                              \
        add_scaled_double(to, from, factor, count);                                                \
    }                                                                                              \
    static const qn_real_kernels name = {                                                          \
        {QN_KIND_F32, 4, name##_load_f32, name##_apply_f32, name##_choose_f32, name##_store_f32,   \
         name##_add_f32},                                                                          \
        {QN_KIND_F64, 8, name##_load_f64, name##_apply_f64, name##_choose_f64, name##_store_f64,   \
         name##_add_f64},                                                                          \
        {QN_KIND_F64, 8, name##_load_f64, name##_apply_whole, name##_choose_f64, name##_store_f64, \
         NULL}};
// clang-format on

DEFINE_KERNELS(portable, )
#ifdef HAS_AVX2_KERNELS
DEFINE_KERNELS(avx2, __attribute__((target("avx2"))))
#endif

const qn_real_kernels *qn_portable_kernels(void) {
    return &portable;
}

const qn_real_kernels *qn_best_kernels(void) {
#ifdef HAS_AVX2_KERNELS
    if (__builtin_cpu_supports("avx2")) {
        return &avx2;
    }
#endif
    return &portable;
}
