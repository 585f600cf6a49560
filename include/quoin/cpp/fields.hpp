// QN_FIELDS: listing a struct's members, so that it can be saved, sent, scripted and inspected.
//
//     struct Bag { std::string owner; std::vector<int> coins; float weight = 1; Cache cache; };
//     QN_FIELDS(Bag, owner, coins, (weight, step(0.1), was("mass")), (cache, not_saved));
//
// It stands after the struct, in its namespace or outside all. For private members, write
// `friend QN_FIELDS(...);` in the class. docs/guides/cpp-fields.md is the guide.
#ifndef QUOIN_CPP_FIELDS_HPP
#define QUOIN_CPP_FIELDS_HPP

#include "field_description.hpp"

// Each of up to 32 members is a name, or a name and its options in brackets.
#define QN_FIELDS(T, ...)                                                             \
    constexpr auto qn_field_list_ [[maybe_unused]] (qn_tag_<T>) {                     \
        return ::quoin::detail::list_members(0 QN_EACH_(QN_LISTED_, T, __VA_ARGS__)); \
    }                                                                                 \
    static_assert(true, "")

// QN_ENUMERATORS(Key, escape, enter); names up to 32 values of an enum. That is needed only for a
// value outside -16 to 127, and for an enum that has neither `class` nor an underlying type.
#define QN_ENUMERATORS(T, ...)                                         \
    constexpr auto qn_enumerator_list_ [[maybe_unused]] (qn_tag_<T>) { \
        return ::quoin::detail::list_enumerators(                      \
            {QN_EACH_(QN_LISTED_ENUMERATOR_, T, __VA_ARGS__)});        \
    }                                                                  \
    static_assert(true, "")
#define QN_LISTED_ENUMERATOR_(T, name) qn_enumerator{#name, static_cast<int32_t>(T::name)},

// The probe is called only if brackets follow it, and then pushes another macro into second place.
#define QN_LISTED_(T, member) \
    , QN_LISTED_PICK_(QN_LISTED_PROBE_ member, QN_LISTED_NAME_, ~)(T, member)
#define QN_LISTED_PROBE_(...) ~, QN_LISTED_GROUP_
#define QN_LISTED_PICK_(...) QN_LISTED_SECOND_(__VA_ARGS__)
#define QN_LISTED_SECOND_(first, second, ...) second
#define QN_LISTED_NAME_(T, name)               \
    ::quoin::detail::listed_member<&T::name> { \
        { #name }                              \
    }
#define QN_LISTED_GROUP_(T, group) QN_LISTED_SPREAD_(T, QN_LISTED_OPEN_ group)
#define QN_LISTED_OPEN_(...) __VA_ARGS__
#define QN_LISTED_SPREAD_(...) QN_LISTED_OPTIONS_(__VA_ARGS__)
#define QN_LISTED_OPTIONS_(T, name, ...)                                   \
    [] {                                                                   \
        using namespace ::quoin::field_options;                            \
        return ::quoin::detail::member_with<&T::name>(#name, __VA_ARGS__); \
    }()

// Nothing more is compiled for a struct until it is used.
template <class T, class = decltype(qn_field_list_(qn_tag_<T>()))>
constexpr quoin::detail::reflection qn_fields_of_(qn_tag_<T>) {
    return quoin::detail::reflect<T>();
}

#endif
