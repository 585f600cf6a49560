// The functions through which the library makes, moves and reads a C++ value; see qn_foreign.
#ifndef QUOIN_CPP_FOREIGN_HPP
#define QUOIN_CPP_FOREIGN_HPP

#include "component.hpp"

namespace quoin::detail {

// No exception may pass through the library, which takes any for a lack of memory.
template <class Call> bool succeeds(Call &&call) noexcept {
#if QN_EXCEPTIONS_
    try {
        call();
    } catch (...) {
        return false;
    }
#else
    call();
#endif
    return true;
}

template <class T> QN_LOCAL_ bool create_foreign(void *value) noexcept {
    return succeeds([&] { ::new (value) T(); });
}

template <class T> QN_LOCAL_ bool copy_foreign(void *to, const void *from) noexcept {
    return succeeds([&] { ::new (to) T(*static_cast<const T *>(from)); });
}

template <class T> QN_LOCAL_ void destroy_foreign(void *value) noexcept {
    static_cast<T *>(value)->~T();
}

// A move cannot be taken back, so an exception there ends the program.
template <class T> QN_LOCAL_ void move_foreign(void *to, void *from) noexcept {
    ::new (to) T(std::move(*static_cast<T *>(from)));
    destroy_foreign<T>(from);
}

constexpr uint32_t at_most_32_bits(std::size_t count) {
    return count < UINT32_MAX ? static_cast<uint32_t>(count) : UINT32_MAX;
}

template <class T> QN_LOCAL_ qn_list view_foreign(const void *value) noexcept {
    const T &container = *static_cast<const T *>(value);
    const void *items = container.data();
    return {const_cast<void *>(items), at_most_32_bits(container.size()),
            at_most_32_bits(container.capacity())};
}

template <class T> QN_LOCAL_ bool resize_foreign(void *list, std::size_t count) noexcept {
    return succeeds([&] { static_cast<T *>(list)->resize(count); });
}

template <class T>
QN_LOCAL_ bool assign_foreign(void *string, const char *text, std::size_t length) noexcept {
    return succeeds([&] { static_cast<T *>(string)->assign(length > 0 ? text : "", length); });
}

template <class T, qn_kind kind, bool copyable> constexpr qn_foreign make_foreign() {
    qn_foreign made = {};
    made.create = create_foreign<T>;
    made.move = move_foreign<T>;
    made.destroy = destroy_foreign<T>;
    if constexpr (copyable) {
        made.copy = copy_foreign<T>;
    }
    if constexpr (kind == QN_KIND_LIST) {
        made.view = view_foreign<T>;
        made.resize = resize_foreign<T>;
    } else if constexpr (kind == QN_KIND_STRING) {
        made.view = view_foreign<T>;
        made.assign = assign_foreign<T>;
    }
    return made;
}

template <class T, qn_kind kind, bool copyable>
QN_LOCAL_ inline constexpr qn_foreign foreign_of = make_foreign<T, kind, copyable>();

} // namespace quoin::detail

#endif
