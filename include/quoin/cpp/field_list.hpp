// What QN_FIELDS writes down, and whether it leaves a member out.
#ifndef QUOIN_CPP_FIELD_LIST_HPP
#define QUOIN_CPP_FIELD_LIST_HPP

#include "copyable.hpp"

namespace quoin {

namespace detail {

// As in qn_field.
struct member_options {
    const char *name;
    const char *was = nullptr;
    double step = 0;
    bool not_replicated = false;
};

struct not_saved_mark {};
struct not_replicated_mark {};

} // namespace detail

// What may follow a member's name in QN_FIELDS.
namespace field_options {

// No file holds it. If its type can be no field, nothing but C++ knows of it.
constexpr detail::not_saved_mark not_saved;
constexpr detail::not_replicated_mark not_replicated;

// How finely the network sends its numbers.
struct step {
    constexpr explicit step(double size) noexcept : value(size) {
    }
    double value;
};

// Its former name, for older files.
struct was {
    constexpr explicit was(const char *name) noexcept : value(name) {
    }
    const char *value;
};

} // namespace field_options

namespace detail {

template <class Pointer> struct member_pointer {
    static_assert(never<Pointer>, "quoin: QN_FIELDS takes data members, and no static ones");
};
template <class Member, class Owner> struct member_pointer<Member Owner::*> {
    using type = Member;
    using owner = Owner;
};

template <auto member, bool saved = true> struct listed_member {
    using type = typename member_pointer<decltype(member)>::type;
    using owner = typename member_pointer<decltype(member)>::owner;
    static constexpr bool is_saved = saved;

    template <class T> static const type &in(const T &value) noexcept {
        return value.*member;
    }

    member_options options;
};

constexpr void apply_option(member_options &, not_saved_mark) {
}
constexpr void apply_option(member_options &options, not_replicated_mark) {
    options.not_replicated = true;
}
constexpr void apply_option(member_options &options, field_options::step step) {
    options.step = step.value;
}
constexpr void apply_option(member_options &options, field_options::was was) {
    options.was = was.value;
}

template <auto member, class... Options>
constexpr auto member_with(const char *name, Options... given) {
    listed_member<member, count_of<not_saved_mark, Options...> == 0> made{{name}};
    (apply_option(made.options, given), ...);
    return made;
}

template <class... Listed> struct member_list { member_options options[sizeof...(Listed)]; };

// The first argument lets the macro put a comma before each member.
template <class... Listed> constexpr member_list<Listed...> list_members(int, Listed... listed) {
    return {{listed.options...}};
}

template <class T, class = void> constexpr bool has_field_list = false;
template <class T>
constexpr bool has_field_list<T, std::void_t<decltype(qn_field_list_(qn_tag_<T>()))>> = true;

// An initialiser that fits only a base class.
template <class T> struct any_base {
    template <class Base, std::enable_if_t<std::is_base_of_v<Base, T>, int> = 0>
    operator Base() const;
};

// A C array takes an initialiser for each element.
template <class Member>
constexpr std::size_t initialisers_of = sizeof(Member) / sizeof(std::remove_all_extents_t<Member>);

struct member_extent {
    std::size_t size;
    std::size_t align;
    std::size_t owner_size; // tells a base class's members from the next class's
    std::size_t owner_align;
};

constexpr std::size_t aligned(std::size_t offset, std::size_t align) {
    return (offset + align - 1) / align * align;
}

// Whether a struct is larger than these members make it, in this order or else in any.
template <std::size_t count>
constexpr bool has_spare_room(const member_extent (&members)[count], member_extent whole,
                              std::size_t start, bool in_any_order) {
    std::size_t end = start;
    // Any member of a struct that is aligned so far may have alignas.
    const bool may_be_padded = in_any_order || whole.align > alignof(double);
    for (std::size_t i = 0; i < count; i++) {
        if (i > 0 && members[i].owner_size != members[i - 1].owner_size) {
            end = aligned(end, members[i - 1].owner_align);
        }
        end = aligned(end, may_be_padded ? whole.align : members[i].align) + members[i].size;
    }
    return whole.size > aligned(end, whole.align);
}

// An aggregate's members can be counted. Of any other class only the size is known, so a member
// that hides in padding goes unnoticed.
template <class T, class... Listed>
constexpr bool leaves_member_out(const member_list<Listed...> &) {
    constexpr member_extent members[] = {
        {sizeof(typename Listed::type), alignof(typename Listed::type),
         sizeof(typename Listed::owner), alignof(typename Listed::owner)}...};
    constexpr member_extent whole = {sizeof(T), alignof(T), 0, 0};
    constexpr std::size_t listed = (initialisers_of<typename Listed::type> + ...);
    if constexpr (!std::is_aggregate_v<T>) {
        return has_spare_room(members, whole, std::is_polymorphic_v<T> ? sizeof(void *) : 0, false);
    } else if constexpr (listed > 256 || member_takes<T, any_base<T>>(std::index_sequence<>(), 0)) {
        return has_spare_room(members, whole, 0, false);
    } else {
        return member_takes<T, any_member>(std::make_index_sequence<listed>(), 0) ||
               has_spare_room(members, whole, 0, true);
    }
}

} // namespace detail
} // namespace quoin

#endif
