// What the compiler is asked about a declared type. Nothing here is for direct use.
//
// QN_FITS_(type, value) says whether a description as `type` suits an lvalue: it has that type, or
// both are scalars of one size and one family. So `long long` may be described as int64_t, and an
// enum as an integer, but not `float` as int32_t. QN_FITS_ARRAY_ and QN_FITS_LIST_ ask the same of
// elements and items. QN_NEEDED_HOOKS_(type) gives the qn_needed_hook bits of a type.
#ifndef QUOIN_DETAIL_TYPE_CHECKS_H
#define QUOIN_DETAIL_TYPE_CHECKS_H

#include "../type.h"

// The families of scalars. An enum and a plain char belong to both families of integers.
enum {
    QN_FAMILY_BOOL_ = 1 << 0,
    QN_FAMILY_SIGNED_ = 1 << 1,
    QN_FAMILY_UNSIGNED_ = 1 << 2,
    QN_FAMILY_INTEGER_ = QN_FAMILY_SIGNED_ | QN_FAMILY_UNSIGNED_,
    QN_FAMILY_REAL_ = 1 << 3,
    QN_FAMILY_TEXT_ = 1 << 4
};

#ifdef __cplusplus
extern "C++" {
#include <type_traits>

template <class T> constexpr int qn_family_() {
    if (std::is_same_v<T, bool>) {
        return QN_FAMILY_BOOL_;
    }
    if (std::is_enum_v<T> || std::is_same_v<T, char>) {
        return QN_FAMILY_INTEGER_;
    }
    if (std::is_integral_v<T>) {
        return std::is_signed_v<T> ? QN_FAMILY_SIGNED_ : QN_FAMILY_UNSIGNED_;
    }
    if (std::is_floating_point_v<T>) {
        return QN_FAMILY_REAL_;
    }
    return std::is_same_v<T, char *> || std::is_same_v<T, qn_string> ? QN_FAMILY_TEXT_ : 0;
}

template <class T> using qn_bare_ = std::remove_cv_t<std::remove_reference_t<T>>;

template <class Said, class Is> constexpr bool qn_fits_() {
    return std::is_same_v<qn_bare_<Said>, Is> ||
           (sizeof(Said) == sizeof(Is) && (qn_family_<qn_bare_<Said>>() & qn_family_<Is>()) != 0);
}

// A class that holds its elements, as std::array does, counts as an array. One that points at them,
// as std::vector and std::span do, has a constructor.
template <class Said, class Is, class Element> constexpr bool qn_fits_array_() {
    bool holds = std::is_aggregate_v<Is> ||
                 (std::is_class_v<Is> && std::is_trivially_default_constructible_v<Is>);
    return holds &&
           (qn_fits_<Said, Element>() || qn_fits_<Said, std::remove_all_extents_t<Element>>());
}

template <class Said, class Items> constexpr bool qn_fits_items_() {
    using Item = std::remove_cv_t<std::remove_pointer_t<Items>>;
    return std::is_pointer_v<Items> &&
           qn_fits_<Said, std::conditional_t<std::is_void_v<Item>, Said, Item>>();
}

// A type that is copied as bytes may start from zeros too, as in C, whatever its constructor does.
template <class Declared> constexpr uint32_t qn_needed_hooks_() {
    using T = std::remove_all_extents_t<Declared>;
    uint32_t needed = 0;
    if (!std::is_trivially_copy_constructible_v<T> && !std::is_trivially_move_constructible_v<T>) {
        needed |= QN_NEEDS_MOVE;
    }
    if (!std::is_trivially_destructible_v<T>) {
        needed |= QN_NEEDS_FREE;
    }
    if (needed != 0 && !std::is_trivially_default_constructible_v<T>) {
        needed |= QN_NEEDS_INIT;
    }
    return needed;
}
}

// A member that is a reference keeps its `&` here, and so fits nothing.
#define QN_FITS_(type, value) (qn_fits_<type, std::remove_cv_t<decltype(value)>>())
#define QN_FITS_ARRAY_(type, array) \
    (qn_fits_array_<type, decltype(array), qn_bare_<decltype((array)[0])>>())
#define QN_FITS_ITEMS_(type, items) (qn_fits_items_<type, decltype(items)>())
#define QN_NEEDED_HOOKS_(type) qn_needed_hooks_<type>()
#else
// An enum is compatible with its integer type, usually `unsigned`, but never with another enum. So
// what matches `unsigned` and not this one is an enum.
enum qn_other_enum_ {
    QN_OTHER_ENUMERATOR_
};

// clang-format off
#define QN_FAMILY_OF_UNSIGNED_(value) \
    _Generic(value, enum qn_other_enum_: QN_FAMILY_UNSIGNED_, default: QN_FAMILY_INTEGER_)

// Text is told by its address, since an array of char would pass for a pointer.
#define QN_FAMILY_(value)                         \
    _Generic(value,                               \
        bool: QN_FAMILY_BOOL_,                    \
        char: QN_FAMILY_INTEGER_,                 \
        signed char: QN_FAMILY_SIGNED_,           \
        short: QN_FAMILY_SIGNED_,                 \
        int: QN_FAMILY_SIGNED_,                   \
        long: QN_FAMILY_SIGNED_,                  \
        long long: QN_FAMILY_SIGNED_,             \
        unsigned char: QN_FAMILY_UNSIGNED_,       \
        unsigned short: QN_FAMILY_UNSIGNED_,      \
        unsigned: QN_FAMILY_OF_UNSIGNED_(value),  \
        unsigned long: QN_FAMILY_UNSIGNED_,       \
        unsigned long long: QN_FAMILY_UNSIGNED_,  \
        float: QN_FAMILY_REAL_,                   \
        double: QN_FAMILY_REAL_,                  \
        default: _Generic(&(value),               \
            char **: QN_FAMILY_TEXT_,             \
            const char **: QN_FAMILY_TEXT_,       \
            default: 0))

#define QN_POINTS_AT_(type, pointer) \
    (_Generic(pointer, type *: 1, default: 0) || _Generic(pointer, const type *: 1, default: 0))
#define QN_TYPED_ITEMS_(type, items) _Generic(items, void *: (type *)NULL, default: items)
#define QN_IS_ROW_OF_(type, row) _Generic(&(row), type (*)[]: 1, default: 0)
// clang-format on

#define QN_FITS_(type, value)         \
    (QN_POINTS_AT_(type, &(value)) || \
     (sizeof(value) == sizeof(type) && (QN_FAMILY_(value) & QN_FAMILY_(*(type *)NULL)) != 0))
// A matrix may be described as the one array that its rows make up.
#define QN_FITS_ARRAY_(type, array) \
    (QN_IS_ARRAY_(array) && (QN_FITS_(type, (array)[0]) || QN_IS_ROW_OF_(type, (array)[0])))
#define QN_FITS_ITEMS_(type, items) QN_FITS_(type, *QN_TYPED_ITEMS_(type, items))
#define QN_NEEDED_HOOKS_(type) 0
#endif

#define QN_FITS_LIST_(type, list)                                          \
    (QN_FITS_ITEMS_(type, list.items) && QN_FITS_(uint32_t, list.count) && \
     QN_FITS_(uint32_t, list.capacity))

#endif
