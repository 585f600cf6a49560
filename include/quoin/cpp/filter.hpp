// Filters as types. Each may be a lambda's parameter, or a template argument of `each`, `system`,
// `query` and `view`. Several must all hold.
#ifndef QUOIN_CPP_FILTER_HPP
#define QUOIN_CPP_FILTER_HPP

#include "component.hpp"

namespace quoin {

namespace detail {

// The base of every parameter that is not a component.
struct special {};

struct filter : special {};

// Whatever is `Described` has a static function that gives its term.
template <class Described> QN_LOCAL_ inline constexpr qn_native_term_ term_of = Described::term();

template <class... Described>
QN_LOCAL_ inline constexpr const qn_native_term_ *terms_of[] = {&term_of<Described>..., nullptr};

// A variable of a join is named by a type, which need only be declared.
template <class Variable>
QN_LOCAL_ inline constexpr terminated_name
    variable_name = terminate_name(last_word(spelling_of<Variable>()));

template <class T> struct named {
    static constexpr qn_native_term_ term() {
        return {QN_NATIVE_FILTER_, "%t", &type_of<T>, nullptr, nullptr, nullptr};
    }
};

constexpr qn_native_term_ filter_term(const char *pattern, const qn_native_type_ *type) {
    return {QN_NATIVE_FILTER_, pattern, type, nullptr, nullptr, nullptr};
}

template <class... Filters>
constexpr qn_native_term_ group_term(const char *pattern, const qn_native_type_ *relation = nullptr,
                                     const char *variable = nullptr) {
    return {QN_NATIVE_FILTER_, pattern, nullptr, relation, variable, terms_of<Filters...>};
}

// Stands in for what is no filter, so that the compiler has only one thing to say.
template <class T> struct no_filter {
    static void refuse() {
        static_assert(never<T>, "quoin: a filter is expected here, such as quoin::with<T>");
    }
    static constexpr qn_native_term_ term() {
        (void)&refuse;
        return filter_term("", nullptr);
    }
};

template <class T>
using as_filter = std::conditional_t<std::is_base_of_v<filter, T>, T, no_filter<T>>;

} // namespace detail

// The entity has all of these, or none of them.
template <class T, class... More> struct with : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::group_term<detail::named<T>, detail::named<More>...>("%a");
    }
};
template <class T, class... More> struct without : detail::filter {
    static constexpr qn_native_term_ term() {
        const char *pattern = sizeof...(More) == 0 ? "!%a" : "!(%o)";
        return detail::group_term<detail::named<T>, detail::named<More>...>(pattern);
    }
};

// Since the query last ran.
template <class T> struct added : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::filter_term("+%t", &detail::type_of<T>);
    }
};
template <class T> struct changed : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::filter_term(">%t", &detail::type_of<T>);
    }
};

// Sees the entities that T hides, or a T that is switched off.
template <class T> struct allow : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::filter_term("allow(%t)", &detail::type_of<T>);
    }
};

template <class First, class... More> struct all_of : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::group_term<detail::as_filter<First>, detail::as_filter<More>...>("(%a)");
    }
};
template <class First, class... More> struct any_of : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::group_term<detail::as_filter<First>, detail::as_filter<More>...>("(%o)");
    }
};
template <class First, class... More> struct none_of : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::group_term<detail::as_filter<First>, detail::as_filter<More>...>("!(%o)");
    }
};

// It links to some entity that passes the filters: Relation{...}.
template <class Relation, class First, class... More> struct linked : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::group_term<detail::as_filter<First>, detail::as_filter<More>...>(
            "%r{%a}", &detail::type_of<Relation>);
    }
};

// In a join, it links to the variable: Relation[@variable].
template <class Relation, class Variable> struct links_to : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::group_term<>("%r[@%v]", &detail::type_of<Relation>,
                                    detail::variable_name<Variable>.text);
    }
};

// In a join, the variable passes the filters: @variable{...}.
template <class Variable, class First, class... More> struct where : detail::filter {
    static constexpr qn_native_term_ term() {
        return detail::group_term<detail::as_filter<First>, detail::as_filter<More>...>(
            "@%v{%a}", nullptr, detail::variable_name<Variable>.text);
    }
};

} // namespace quoin

#endif
