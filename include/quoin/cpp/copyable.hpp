// Whether a type can really be copied.
//
// std::vector<std::unique_ptr<T>> claims that it can, and so does a struct that holds one, but the
// copy does not compile. So this looks into containers, and into the members of aggregates.
#ifndef QUOIN_CPP_COPYABLE_HPP
#define QUOIN_CPP_COPYABLE_HPP

#include "basics.hpp"

namespace quoin::detail {

// The depth ends the search in a type that holds itself.
template <class T, int depth = 8> constexpr bool is_copyable();

// Initialisers that fit any member, no member, and a member that cannot be copied.
struct any_member {
    template <class T> operator T() const;
};
struct no_member {};
template <int depth> struct uncopyable_member {
    template <class T, std::enable_if_t<!is_copyable<T, depth>(), int> = 0> operator T() const;
};

template <std::size_t> using skipped_member = any_member;

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wconversion"
#endif
template <class T, class Probe, std::size_t... before>
constexpr auto member_takes(std::index_sequence<before...>, int)
    -> decltype(void(T{skipped_member<before>()..., Probe()}), true) {
    return true;
}
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

template <class T, class Probe, class Before> constexpr bool member_takes(Before, long) {
    return false;
}

template <class T, int depth, std::size_t index = 0> constexpr bool are_members_copyable() {
    using before = std::make_index_sequence<index>;
    // A member like std::any takes every initialiser, and so tells nothing.
    if constexpr (member_takes<T, uncopyable_member<depth>>(before(), 0) &&
                  !member_takes<T, no_member>(before(), 0)) {
        return false;
    } else if constexpr (index < 32 && member_takes<T, any_member>(before(), 0)) {
        return are_members_copyable<T, depth, index + 1>();
    } else {
        return true;
    }
}

template <class T, class = void> struct items_of { using type = int; };
template <class T>
struct items_of<T, std::void_t<typename T::value_type, typename T::allocator_type>> {
    using type = typename T::value_type;
};
template <class Key, class Value> struct items_of<std::pair<Key, Value>> { using type = Value; };

template <class T, int depth> constexpr bool is_copyable() {
    if constexpr (!std::is_copy_constructible_v<T>) {
        return false;
    } else if constexpr (depth == 0 || std::is_trivially_copy_constructible_v<T>) {
        return true;
    } else if constexpr (std::is_aggregate_v<T>) {
        return are_members_copyable<T, depth - 1>();
    } else {
        return is_copyable<typename items_of<T>::type, depth - 1>();
    }
}

} // namespace quoin::detail

#endif
