// What kind of field a C++ type makes.
//
// Containers are known by their members, so no standard header is needed here, and others of the
// same make are understood too.
#ifndef QUOIN_CPP_FIELD_KINDS_HPP
#define QUOIN_CPP_FIELD_KINDS_HPP

#include "component.hpp"
#include "entity.hpp"
#include "enumerators.hpp"
#include "field_list.hpp"

namespace quoin::detail {

enum class form {
    unknown,
    scalar, // a bool, a number or an entity
    enumeration,
    string,
    list,
    array,
    listed,   // by QN_FIELDS
    declared, // by the C macros
};

template <class T, class = void> constexpr bool is_string = false;
template <class T>
constexpr bool is_string<T, std::void_t<decltype(std::declval<T &>().assign("", 0)),
                                        decltype(std::declval<T &>().c_str())>> = true;

template <class T, class = void> constexpr bool is_vector = false;
template <class T>
constexpr bool is_vector<T, std::void_t<decltype(std::declval<T &>().resize(0)),
                                        decltype(std::declval<T &>().capacity()),
                                        decltype(*std::declval<T &>().data())>> = true;

template <class T, class = void> constexpr bool is_std_array = false;
template <class T>
constexpr bool is_std_array<
    T, std::void_t<decltype(std::tuple_size<T>::value), decltype(*std::declval<T &>().data())>> =
    std::tuple_size<T>::value > 0;

template <class T> struct element_of {
    using type = std::remove_reference_t<decltype(*std::declval<T &>().data())>;
};
template <class T, std::size_t count> struct element_of<T[count]> { using type = T; };
template <class T> using element = typename element_of<T>::type;

template <class T> constexpr form form_of() {
    constexpr bool is_number = std::is_same_v<T, float> || std::is_same_v<T, double> ||
                               (std::is_integral_v<T> && sizeof(T) <= sizeof(uint64_t));
    if constexpr (std::is_const_v<T> || std::is_volatile_v<T>) { // NOLINT(bugprone-branch-clone)
        return form::unknown;
    } else if constexpr (is_number || std::is_same_v<T, entity>) {
        return form::scalar;
    } else if constexpr (has_field_list<T>) {
        return form::listed;
    } else if constexpr (is_plain<T> && declaration_of(qn_tag_<T>()).size > 0) {
        return form::declared;
    } else if constexpr (std::is_enum_v<T>) {
        bool has_no_names = sizeof(T) == 4 && !has_enumerator_list<T> && !can_scan<T>;
        return has_no_names ? form::unknown : form::enumeration;
    } else if constexpr (is_string<T>) {
        return form::string;
    } else if constexpr (is_vector<T>) {
        return form_of<element<T>>() != form::unknown ? form::list : form::unknown;
    } else if constexpr (std::is_array_v<T> || is_std_array<T>) {
        return form_of<element<T>>() != form::unknown ? form::array : form::unknown;
    } else {
        return form::unknown;
    }
}

// The kinds of integer are in the order of their sizes.
template <class T> constexpr qn_kind scalar_kind() {
    if constexpr (std::is_enum_v<T>) {
        return scalar_kind<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, entity>) {
        return QN_KIND_ENTITY;
    } else if constexpr (std::is_same_v<T, bool>) {
        return QN_KIND_BOOL;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? QN_KIND_F32 : QN_KIND_F64;
    } else {
        // Whether a plain char has a sign depends on the platform, and a save must not.
        int kind = std::is_signed_v<T> || std::is_same_v<T, char> ? QN_KIND_I8 : QN_KIND_U8;
        for (std::size_t size = 1; size < sizeof(T); size *= 2) {
            kind++;
        }
        return static_cast<qn_kind>(kind);
    }
}

// A digest of a type's layout, or zero if it nests too deeply, as one that holds itself does.
template <class T, int depth> constexpr uint64_t find_fingerprint();
template <class T, int depth>
QN_LOCAL_ inline constexpr uint64_t fingerprint = find_fingerprint<T, depth>();

constexpr uint64_t mix_fingerprint(uint64_t digest, uint64_t part) {
    return digest == 0 || part == 0 ? 0 : ((digest ^ part >> 29) * 0x9e3779b97f4a7c15U + part) | 1U;
}

template <int depth, class... Listed>
constexpr uint64_t fingerprint_members(uint64_t digest, const member_list<Listed...> &list) {
    const uint64_t types[] = {fingerprint<typename Listed::type, depth>...};
    for (std::size_t i = 0; i < sizeof...(Listed); i++) {
        const char *name = list.options[i].name;
        digest =
            mix_fingerprint(mix_fingerprint(digest, types[i]), qn_hash_(name, length_of(name)));
    }
    return digest;
}

template <class T, int depth> constexpr uint64_t find_fingerprint() {
    constexpr form found = form_of<T>();
    uint64_t digest = 1 + static_cast<uint64_t>(found);
    if constexpr (depth > QN_MAX_TYPE_DEPTH) {
        digest = 0;
    } else if constexpr (found == form::scalar) {
        digest = mix_fingerprint(digest, scalar_kind<T>());
    } else if constexpr (found == form::listed) {
        digest = fingerprint_members<depth + 1>(digest, qn_field_list_(qn_tag_<T>()));
    } else if constexpr (found == form::list || found == form::array) {
        digest = mix_fingerprint(digest, fingerprint<element<T>, depth + 1>);
    } else if constexpr (found == form::enumeration) {
        for (const named_value &item : found_enumerators<T>.items) {
            digest = mix_fingerprint(digest, qn_hash_(item.name.text, item.name.length));
        }
    }
    return mix_fingerprint(digest, sizeof(T));
}

} // namespace quoin::detail

#endif
