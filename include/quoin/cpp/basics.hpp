// What all the C++ headers need: the compiler's differences, and the few traits that spare them the
// large standard headers.
#ifndef QUOIN_CPP_BASICS_HPP
#define QUOIN_CPP_BASICS_HPP

#if !defined(__cplusplus) || \
    (__cplusplus < 201703L && (!defined(_MSVC_LANG) || _MSVC_LANG < 201703L))
#error "Quoin's C++ headers need C++17 or later"
#endif

#include "../detail/native.h"
#include "../quoin.h"

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define QN_EXCEPTIONS_ 1
#else
#define QN_EXCEPTIONS_ 0
#endif

// For every variable in these headers, and for the hooks. Otherwise g++ makes one copy serve the
// whole process: a library could never be unloaded, and its successor would read its descriptions.
#if defined(__GNUC__) && !defined(_WIN32)
#define QN_LOCAL_ __attribute__((visibility("hidden")))
#else
#define QN_LOCAL_
#endif

#if defined(__GNUC__)
#define QN_HOT_ inline __attribute__((always_inline))
#define QN_OUT_OF_LINE_ __attribute__((noinline))
#define QN_RARE_ __attribute__((noinline, cold))
#else
#define QN_HOT_ inline
#define QN_OUT_OF_LINE_
#define QN_RARE_
#endif

namespace quoin::detail {

template <class T> using bare = std::remove_cv_t<std::remove_reference_t<T>>;

template <class... T> struct list {};

// For a static_assert that fails only once its template is used.
template <class... T> constexpr bool never = false;

template <class T, class... Among>
constexpr std::size_t count_of = (std::is_same_v<T, Among> + ... + 0);

template <class... T> constexpr bool are_distinct = ((count_of<T, T...> == 1) && ...);

// A type may overload its & operator.
template <class T> const void *address_of(const T &value) noexcept {
    return &reinterpret_cast<const char &>(value);
}

} // namespace quoin::detail

#endif
