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

// A NaN on either side of `min` or `max` is the result. A quotient by zero becomes a NaN, which
// leaves an integer field as it is. `|` in place of `||` keeps the loops free of branches.
#define DEFINE_ARITHMETIC(suffix, Real, absolute, truncate)                                       \
    QN_INLINE void apply_##suffix(qn_operation operation, Real *restrict a,                       \
                                  const Real *restrict b, size_t count) {                         \
        switch (operation) {                                                                      \
        case QN_OPERATION_NEGATE:                                                                 \
            EACH(a[i] = -a[i]) break;                                                             \
        case QN_OPERATION_ABSOLUTE:                                                               \
            EACH(a[i] = absolute(a[i])) break;                                                    \
        case QN_OPERATION_ADD:                                                                    \
            EACH(a[i] += b[i]) break;                                                             \
        case QN_OPERATION_SUBTRACT:                                                               \
            EACH(a[i] -= b[i]) break;                                                             \
        case QN_OPERATION_MULTIPLY:                                                               \
            EACH(a[i] *= b[i]) break;                                                             \
        case QN_OPERATION_DIVIDE:                                                                 \
            EACH(a[i] /= b[i]) break;                                                             \
        case QN_OPERATION_MINIMUM:                                                                \
            EACH(a[i] = ((a[i] < b[i]) | (a[i] != a[i])) ? a[i] : b[i]) break;                    \
        case QN_OPERATION_MAXIMUM:                                                                \
            EACH(a[i] = ((a[i] > b[i]) | (a[i] != a[i])) ? a[i] : b[i]) break;                    \
        default:                                                                                  \
            EACH(a[i] = truncate(a[i] / (b[i] == 0 ? (Real)NAN : b[i])))                          \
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

#define DEFINE_INTEGER_LOOPS(KIND, Field, least, most) \
    DEFINE_LOAD(load_##KIND, Field, double)            \
    DEFINE_INTEGER_STORE(store_##KIND, Field, least, most)

// NOLINTBEGIN(misc-redundant-expression): a value differs from itself if it is a NaN
INTEGER_KINDS(DEFINE_INTEGER_LOOPS)
DEFINE_LOAD(load_F32, float, double)
DEFINE_LOAD(load_F64, double, double)
DEFINE_LOAD(load_single, float, float)
DEFINE_REAL_STORE(store_F32, float, double)
DEFINE_REAL_STORE(store_F64, double, double)
DEFINE_REAL_STORE(store_single, float, float)
DEFINE_ARITHMETIC(single, float, fabsf, truncf)
DEFINE_ARITHMETIC(double, double, fabs, trunc)
// NOLINTEND(misc-redundant-expression)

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
    TARGET static void name##_load_f32(void *to, qn_strided from, size_t count) {                     \
        OVER_STRIDED(load_single, float, from, to, count);                                            \
    }                                                                                              \
    TARGET static void name##_load_f64(void *to, qn_strided from, size_t count) {                     \
        load_double(to, from, count);                                                              \
    }                                                                                              \
    TARGET static void name##_apply_f32(qn_operation how, void *a, const void *b, size_t count) {  \
        apply_single(how, a, b, count);                                                            \
    }                                                                                              \
    TARGET static void name##_apply_f64(qn_operation how, void *a, const void *b, size_t count) {  \
        apply_double(how, a, b, count);                                                            \
    }                                                                                              \
    TARGET static void name##_store_f32(qn_strided to, const void *from, size_t count) {              \
        OVER_STRIDED(store_single, float, to, from, count);                                           \
    }                                                                                              \
    TARGET static void name##_store_f64(qn_strided to, const void *from, size_t count) {              \
        store_double(to, from, count);                                                             \
    }                                                                                              \
    TARGET static void name##_add_f32(qn_strided to, qn_strided from, double factor, size_t count) {     \
        add_scaled_single(to, from, (float)factor, count);                                         \
    }                                                                                              \
    TARGET static void name##_add_f64(qn_strided to, qn_strided from, double factor, size_t count) {     \
        add_scaled_double(to, from, factor, count);                                                \
    }                                                                                              \
    static const qn_real_kernels name = {                                                          \
        {QN_KIND_F32, 4, name##_load_f32, name##_apply_f32, name##_store_f32, name##_add_f32},     \
        {QN_KIND_F64, 8, name##_load_f64, name##_apply_f64, name##_store_f64, name##_add_f64}};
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
