// What differs between compilers. Nothing here is for direct use.
#ifndef QUOIN_DETAIL_COMPILER_H
#define QUOIN_DETAIL_COMPILER_H

#if defined(_WIN32) && defined(QN_BUILD_SHARED)
#define QN_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define QN_API __attribute__((visibility("default")))
#else
#define QN_API
#endif

#if defined(__MINGW32__) && !defined(__clang__)
#define QN_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define QN_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define QN_PRINTF(text, first)
#endif

#if defined(__GNUC__)
#define QN_UNUSED __attribute__((unused))
#define QN_MAY_ALIAS_ __attribute__((may_alias))
#define QN_INLINE static inline __attribute__((always_inline, unused))
#define QN_LIKELY(condition) __builtin_expect(!!(condition), 1)
#else
#define QN_UNUSED
#define QN_MAY_ALIAS_
#define QN_INLINE static inline
#define QN_LIKELY(condition) (condition)
#endif

// For each of several checks in a row. By QN_LIKELY alone, one of four would be thought to fail so
// often that the caller's loop kept its variables on the stack, for the sake of the call that
// follows.
#if defined(__has_builtin)
#if __has_builtin(__builtin_expect_with_probability)
#define QN_ALMOST_SURE_(condition) __builtin_expect_with_probability(!!(condition), 1, 0.998)
#endif
#endif
#ifndef QN_ALMOST_SURE_
#define QN_ALMOST_SURE_(condition) QN_LIKELY(condition)
#endif

// Whether something that can be indexed in C is an array and not a pointer, if the compiler can
// say.
#if defined(__GNUC__)
#define QN_IS_ARRAY_(value) \
    (!__builtin_types_compatible_p(__typeof__(value), __typeof__(&(value)[0])))
#else
#define QN_IS_ARRAY_(value) 1
#endif

#ifdef __cplusplus
#define QN_BEGIN_DECLARATIONS extern "C" {
#define QN_END_DECLARATIONS }
#else
#define QN_BEGIN_DECLARATIONS
#define QN_END_DECLARATIONS
#endif

#endif
