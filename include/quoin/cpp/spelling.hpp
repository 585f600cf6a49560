// The names of types and enumerators, as the compiler spells them in the name of a function.
#ifndef QUOIN_CPP_SPELLING_HPP
#define QUOIN_CPP_SPELLING_HPP

#include "basics.hpp"

#if defined(_MSC_VER) && !defined(__clang__)
#define QN_THIS_FUNCTION_ \
    { __FUNCSIG__, sizeof __FUNCSIG__ - 1 }
#else
#define QN_THIS_FUNCTION_ \
    { __PRETTY_FUNCTION__, sizeof __PRETTY_FUNCTION__ - 1 }
#endif

// These are global, since g++ leaves out the namespaces that a type shares with the function.
template <class T> constexpr qn_native_name_ qn_spell_type_() {
    return QN_THIS_FUNCTION_;
}
template <auto value> constexpr qn_native_name_ qn_spell_value_() {
    return QN_THIS_FUNCTION_;
}

namespace quoin::detail {

constexpr std::size_t length_of(const char *text) {
    std::size_t length = 0;
    while (text[length] != '\0') {
        length++;
    }
    return length;
}

constexpr bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// How much stands before and after the argument in a function's name.
struct margins {
    std::size_t before;
    std::size_t after;
};

// `sample` is the name for an argument of four letters.
constexpr margins find_margins(qn_native_name_ sample, const char *word) {
    std::size_t at = sample.length - 4;
    while (qn_hash_(sample.text + at, 4) != qn_hash_(word, 4)) {
        at--;
    }
    return {at, sample.length - at - 4};
}

constexpr margins type_margins = find_margins(qn_spell_type_<char>(), "char");
constexpr margins value_margins = find_margins(qn_spell_value_<true>(), "true");

constexpr qn_native_name_ trim(qn_native_name_ name, margins around) {
    return {name.text + around.before, name.length - around.before - around.after};
}

// "game::Position"
template <class T> constexpr qn_native_name_ spelling_of() {
    return trim(qn_spell_type_<T>(), type_margins);
}

// "game::Mode::play", or the like of "(game::Mode)7" for a value that has no name.
template <auto value> constexpr qn_native_name_ spelling_of_value() {
    return trim(qn_spell_value_<value>(), value_margins);
}

// The identifier that a spelling ends in. It is empty if there is none, as for a template.
constexpr qn_native_name_ last_word(qn_native_name_ spelling) {
    std::size_t start = spelling.length;
    while (start > 0 && is_word_character(spelling.text[start - 1])) {
        start--;
    }
    if (start < spelling.length && spelling.text[start] >= '0' && spelling.text[start] <= '9') {
        start = spelling.length;
    }
    return {spelling.text + start, spelling.length - start};
}

// A name with a zero byte after it.
struct terminated_name {
    char text[QN_MAX_NAME + 1];
};

constexpr terminated_name terminate_name(qn_native_name_ name) {
    terminated_name made{};
    for (std::size_t i = 0; i < name.length && i < QN_MAX_NAME; i++) {
        made.text[i] = name.text[i];
    }
    return made;
}

} // namespace quoin::detail

#endif
