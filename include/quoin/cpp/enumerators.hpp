// The names of an enum's values: those that QN_ENUMERATORS gives, or else those that the compiler
// knows within a range.
#ifndef QUOIN_CPP_ENUMERATORS_HPP
#define QUOIN_CPP_ENUMERATORS_HPP

#include "spelling.hpp"

namespace quoin::detail {

constexpr int first_scanned_value = -16;
constexpr std::size_t scanned_values = 144;

struct named_value {
    qn_native_name_ name; // empty if the value has none
    int32_t value;
};

template <std::size_t size> struct named_values {
    named_value items[size];

    constexpr std::size_t count() const {
        std::size_t named = 0;
        for (const named_value &item : items) {
            named += item.name.length > 0 ? 1 : 0;
        }
        return named;
    }
};

template <std::size_t size>
constexpr named_values<size> list_enumerators(const qn_enumerator (&given)[size]) {
    named_values<size> made{};
    for (std::size_t i = 0; i < size; i++) {
        made.items[i] = {{given[i].name, length_of(given[i].name)}, given[i].value};
    }
    return made;
}

template <class E, class = void> constexpr bool has_enumerator_list = false;
template <class E>
constexpr bool has_enumerator_list<E, std::void_t<decltype(qn_enumerator_list_(qn_tag_<E>()))>> =
    true;

// Only an enum with a fixed underlying type may be given a value beyond its enumerators.
template <class E, class = void> constexpr bool can_scan = false;
template <class E> constexpr bool can_scan<E, std::void_t<decltype(E{0})>> = true;

// In a narrow enum without a sign, the negative values stand for the highest. A char counts as
// signed, as it is saved so.
template <class E> constexpr int32_t scanned_value(int index) {
    using Number = std::underlying_type_t<E>;
    const int value = first_scanned_value + index;
    if constexpr (std::is_unsigned_v<Number> && !std::is_same_v<Number, char> &&
                  sizeof(E) < sizeof(int32_t)) {
        return static_cast<Number>(value);
    } else {
        return value;
    }
}

template <class E> constexpr E scanned_enum(int index) {
    return static_cast<E>(static_cast<std::underlying_type_t<E>>(first_scanned_value + index));
}

template <class E, int... index>
constexpr named_values<sizeof...(index)> scan_enum(std::integer_sequence<int, index...>) {
    return {{{last_word(trim(qn_spell_value_<scanned_enum<E>(index)>(), value_margins)),
              scanned_value<E>(index)}...}};
}

// An enumerator has 32 bits. So a wider enum has no names, and is described as an integer.
template <class E> constexpr auto find_enumerators() {
    if constexpr (sizeof(E) > sizeof(int32_t) || std::is_same_v<std::underlying_type_t<E>, bool>) {
        return named_values<1>{};
    } else if constexpr (has_enumerator_list<E>) {
        return qn_enumerator_list_(qn_tag_<E>());
    } else if constexpr (can_scan<E>) {
        return scan_enum<E>(std::make_integer_sequence<int, scanned_values>());
    } else {
        return named_values<1>{};
    }
}

// They are kept without the rest of the compiler's spelling.
template <std::size_t count> struct enumerator_table {
    terminated_name names[count];
    int32_t values[count];
};

template <class E> QN_LOCAL_ inline constexpr auto found_enumerators = find_enumerators<E>();

template <class E> constexpr auto tabulate_enumerators() {
    enumerator_table<found_enumerators<E>.count()> table{};
    std::size_t count = 0;
    for (const named_value &item : found_enumerators<E>.items) {
        if (item.name.length > 0) {
            table.names[count] = terminate_name(item.name);
            table.values[count++] = item.value;
        }
    }
    return table;
}

} // namespace quoin::detail

#endif
