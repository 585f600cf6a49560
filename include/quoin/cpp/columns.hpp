// How each kind of parameter is asked for and delivered.
//
// A *column* stands for one parameter in one batch. Its term() is its part of the query, fetch()
// finds its values, and at() gives the argument for a row.
#ifndef QUOIN_CPP_COLUMNS_HPP
#define QUOIN_CPP_COLUMNS_HPP

#include "parameters.hpp"
#include "world.hpp"

namespace quoin::detail {

// What a parameter's value varies with.
enum class pace {
    run,
    batch,
    row
};

// `Subject` is what it fetches, by which a lambda's parameter is matched with a query's.
template <pace varies_by, class Subject = void, bool is_writing = false, bool is_optional = false>
struct column_of {
    static constexpr pace varies = varies_by;
    static constexpr bool writes = is_writing;
    static constexpr bool may_lack = is_optional;
    static constexpr bool is_filter = false;
    static constexpr bool is_view = false;
    static constexpr bool needs_system = false;
    static constexpr bool is_wrong = false;
    using subject = Subject;

    static constexpr qn_native_term_ term() {
        return {QN_NATIVE_NOTHING_, "", nullptr, nullptr, nullptr, nullptr};
    }
};

constexpr qn_native_term_ fetch_term(const char *pattern, const qn_native_type_ *type,
                                     const qn_native_type_ *relation = nullptr,
                                     const char *variable = nullptr) {
    return {QN_NATIVE_FETCH_, pattern, type, relation, variable, nullptr};
}

// One copy of each serves every system, which keeps those quick to compile.
QN_OUT_OF_LINE_ inline void *read_batch(qn_iter *it, uint64_t id, std::size_t size) noexcept {
    return const_cast<void *>(qn_read_inline_(it, {id, nullptr}, size));
}
QN_OUT_OF_LINE_ inline void *write_batch(qn_iter *it, uint64_t id, std::size_t size) noexcept {
    return qn_write_inline_(it, {id, nullptr}, size);
}

// `Value` is const if it is only read.
template <class Value, pace varies_by, bool is_optional>
struct values
    : column_of<varies_by, std::remove_const_t<Value>, !std::is_const_v<Value>, is_optional> {
    using T = std::remove_const_t<Value>;
    Value *first;

    static constexpr qn_native_term_ term() {
        const char *pattern = std::is_const_v<Value> ? "?%t" : "?mut %t";
        return fetch_term(is_optional ? pattern : pattern + 1, &type_of<T>);
    }
    QN_HOT_ void fetch(qn_iter *it) noexcept {
        constexpr auto find = std::is_const_v<Value> ? read_batch : write_batch;
        first = static_cast<Value *>(find(it, type_of<T>.id, type_of<T>.size));
    }
};

template <class Value> struct required_column : values<Value, pace::row, false> {
    QN_HOT_ Value &at(std::size_t row) const noexcept {
        return this->first[row];
    }
};

template <class Value> struct optional_column : values<Value, pace::row, true> {
    QN_HOT_ Value *at(std::size_t row) const noexcept {
        return this->first != nullptr ? this->first + row : nullptr;
    }
};

template <class T> QN_LOCAL_ inline T the_tag{};

template <class T> struct tag_column : column_of<pace::row, T> {
    static constexpr qn_native_term_ term() {
        return fetch_term("%t", &type_of<T>);
    }
    void fetch(qn_iter *) noexcept {
    }
    T &at(std::size_t) const noexcept {
        return the_tag<T>;
    }
};

template <class T> struct presence : column_of<pace::row, has<T>, false, true> {
    bool is_there;

    static constexpr qn_native_term_ term() {
        return fetch_term("has(%t)", &type_of<T>);
    }
    void fetch(qn_iter *it) noexcept {
        is_there = qn_batch_has_id(it, component_of(type_of<T>));
    }
};

template <class T> struct optional_tag_column : presence<T> {
    T *at(std::size_t) const noexcept {
        return this->is_there ? &the_tag<T> : nullptr;
    }
};

enum class misuse {
    by_value,
    number,
    rvalue,
    special_by_reference,
    owning_world,
    not_optional,
    span_of_tags,
    writes_entities
};

// What has one of these is not compiled further, and calls refuse() instead.
template <class Parameter, misuse found> struct wrong_column : column_of<pace::run> {
    static constexpr bool is_wrong = true;

    static void refuse() {
        static_assert(found != misuse::by_value,
                      "quoin: a component that is taken by value would be a copy; take const T & "
                      "to read it or T & to write it");
        static_assert(found != misuse::number,
                      "quoin: a number cannot be a parameter; for the time step, take a "
                      "quoin::delta_time");
        static_assert(found != misuse::rvalue,
                      "quoin: a component cannot be taken as T &&; take T & and move from that");
        static_assert(found != misuse::special_by_reference,
                      "quoin: take this parameter by value; only a component is written through a "
                      "reference or a pointer");
        static_assert(found != misuse::owning_world,
                      "quoin: take a quoin::world_ref by value, in place of the quoin::world");
        static_assert(found != misuse::not_optional,
                      "quoin: this cannot be optional; for an optional component, take a pointer");
        static_assert(found != misuse::span_of_tags,
                      "quoin: a tag has no values for a span; use quoin::with<T>");
        static_assert(found != misuse::writes_entities,
                      "quoin: a batch's entities cannot be written; take "
                      "quoin::span<const quoin::entity>");
    }
};

// The column of a parameter that is no component.
template <class Parameter, bool is_optional = false> struct special_column;

template <class Filter> struct filter_column : column_of<pace::run, Filter> {
    static constexpr bool is_filter = true;

    static constexpr qn_native_term_ term() {
        return Filter::term();
    }
    void fetch(qn_iter *) noexcept {
    }
    Filter at(std::size_t) const noexcept {
        return Filter();
    }
};

template <class Parameter, bool is_optional>
struct special_column
    : std::conditional_t<is_optional, wrong_column<Parameter, misuse::not_optional>,
                         filter_column<as_filter<Parameter>>> {};

template <class Parameter>
struct special_column<optional<Parameter>, false> : special_column<Parameter, true> {};

template <> struct special_column<entity> : column_of<pace::row> {
    const qn_entity *first;

    static constexpr qn_native_term_ term() {
        return fetch_term("Entity", nullptr);
    }
    void fetch(qn_iter *it) noexcept {
        first = it->entities;
    }
    entity at(std::size_t row) const noexcept {
        return entity(first[row]);
    }
};

template <> struct special_column<world_ref> : column_of<pace::run> {
    qn_world *world;

    void fetch(qn_iter *it) noexcept {
        world = it->world;
    }
    world_ref at(std::size_t) const noexcept {
        return world;
    }
};

template <> struct special_column<delta_time> : column_of<pace::run> {
    static constexpr bool needs_system = true;
    float seconds;

    void fetch(qn_iter *it) noexcept {
        seconds = it->dt;
    }
    delta_time at(std::size_t) const noexcept {
        return {{}, seconds};
    }
};

template <> struct special_column<span<const entity>> : column_of<pace::batch> {
    span<const entity> all;

    static constexpr qn_native_term_ term() {
        return fetch_term("Entity", nullptr);
    }
    void fetch(qn_iter *it) noexcept {
        all = {reinterpret_cast<const entity *>(it->entities), it->count};
    }
    span<const entity> at(std::size_t) const noexcept {
        return all;
    }
};

template <>
struct special_column<span<entity>> : wrong_column<span<entity>, misuse::writes_entities> {};

template <class Value, bool is_optional>
struct span_column : values<Value, pace::batch, is_optional> {
    std::size_t count;

    void fetch(qn_iter *it) noexcept {
        values<Value, pace::batch, is_optional>::fetch(it);
        count = this->first != nullptr ? it->count : 0;
    }
    span<Value> at(std::size_t) const noexcept {
        return {this->first, count};
    }
};

template <class Value, bool is_optional>
struct special_column<span<Value>, is_optional>
    : std::conditional_t<type_of<std::remove_const_t<Value>>.size == 0,
                         wrong_column<Value, misuse::span_of_tags>,
                         span_column<Value, is_optional>> {};

template <class T> struct special_column<has<T>> : presence<T> {
    has<T> at(std::size_t) const noexcept {
        return {{}, this->is_there};
    }
};

template <class T> struct special_column<tracked<T>> : values<T, pace::row, false> {
    qn_iter *batch;

    void fetch(qn_iter *it) noexcept {
        batch = it;
        this->first =
            static_cast<T *>(qn_write_unmarked_id(it, component_of(type_of<T>), type_of<T>.size));
    }
    tracked<T> at(std::size_t row) const noexcept {
        return {this->first + row, batch, row};
    }
};

template <class Value, bool is_optional>
struct special_column<res<Value>, is_optional>
    : column_of<pace::run, res<const Value>, !std::is_const_v<Value>, is_optional> {
    using T = std::remove_const_t<Value>;
    Value *value;

    static constexpr qn_native_term_ term() {
        const char *pattern = std::is_const_v<Value> ? "?res %t" : "?mut res %t";
        return fetch_term(is_optional ? pattern : pattern + 1, &type_of<T>);
    }
    void fetch(qn_iter *it) noexcept {
        qn_component component = component_of(type_of<T>);
        if constexpr (std::is_const_v<Value>) {
            value = static_cast<Value *>(qn_read_resource_id(it, component, type_of<T>.size));
        } else {
            value = static_cast<Value *>(qn_write_resource_id(it, component, type_of<T>.size));
        }
    }
    res<Value> at(std::size_t) const noexcept {
        return res<Value>(value);
    }
};

// For values that lie on other entities: one pointer a row.
template <class Parameter, class T, bool is_optional>
struct pointers : column_of<pace::row, Parameter, false, is_optional> {
    const void *const *first;

    Parameter at(std::size_t row) const noexcept {
        return Parameter(first != nullptr ? static_cast<const T *>(first[row]) : nullptr);
    }
};

template <class Parameter, class Relation, class Value, bool is_optional>
struct target_pointers : pointers<Parameter, Value, is_optional> {
    using T = std::remove_const_t<Value>;

    static constexpr qn_native_term_ term_with(const char *pattern) {
        return fetch_term(is_optional ? pattern : pattern + 1, &type_of<T>, &type_of<Relation>);
    }
    void fetch(qn_iter *it) noexcept {
        this->first = qn_read_target_id(it, component_of(type_of<Relation>),
                                        component_of(type_of<T>), type_of<T>.size);
    }
};

template <class Relation, class T, bool is_optional>
struct special_column<target<Relation, T>, is_optional>
    : target_pointers<target<Relation, T>, Relation, T, is_optional> {
    static constexpr qn_native_term_ term() {
        return special_column::term_with("?%r:%t");
    }
};

template <class Relation, class T, bool is_optional>
struct special_column<ancestor<Relation, T>, is_optional>
    : target_pointers<ancestor<Relation, T>, Relation, T, is_optional> {
    static constexpr qn_native_term_ term() {
        return special_column::term_with("?%r+:%t");
    }
};

template <class Relation, class T, bool is_optional>
struct special_column<inherited<Relation, T>, is_optional>
    : target_pointers<inherited<Relation, T>, Relation, T, is_optional> {
    static constexpr qn_native_term_ term() {
        return special_column::term_with("?%r*:%t");
    }
};

template <class Relation, bool is_optional>
struct special_column<link_target<Relation>, is_optional>
    : column_of<pace::row, link_target<Relation>, false, is_optional> {
    const qn_iter *batch;

    static constexpr qn_native_term_ term() {
        return fetch_term(is_optional ? "?%r" : "%r", nullptr, &type_of<Relation>);
    }
    void fetch(qn_iter *it) noexcept {
        batch = it;
    }
    link_target<Relation> at(std::size_t row) const noexcept {
        return link_target<Relation>(
            qn_target_id(batch->world, batch->entities[row], component_of(type_of<Relation>)));
    }
};

template <class Variable>
struct special_column<variable<Variable>> : column_of<pace::row, variable<Variable>> {
    const qn_entity *first;

    static constexpr qn_native_term_ term() {
        return fetch_term("@%v", nullptr, nullptr, variable_name<Variable>.text);
    }
    void fetch(qn_iter *it) noexcept {
        first = qn_read_variable(it, variable_name<Variable>.text);
    }
    variable<Variable> at(std::size_t row) const noexcept {
        return variable<Variable>(first[row]);
    }
};

template <class Variable, class Value, bool is_optional>
struct special_column<joined<Variable, Value>, is_optional>
    : pointers<joined<Variable, Value>, Value, is_optional> {
    using T = std::remove_const_t<Value>;

    static constexpr qn_native_term_ term() {
        return fetch_term(is_optional ? "?@%v:%t" : "@%v:%t", &type_of<T>, nullptr,
                          variable_name<Variable>.text);
    }
    void fetch(qn_iter *it) noexcept {
        this->first = qn_read_joined_id(it, variable_name<Variable>.text, component_of(type_of<T>),
                                        type_of<T>.size);
    }
};

template <class T> constexpr bool is_special = std::is_base_of_v<special, T>;
template <> inline constexpr bool is_special<entity> = true;
template <> inline constexpr bool is_special<world_ref> = true;
template <class T> constexpr bool is_special<span<T>> = true;
template <class T> constexpr bool is_special<optional<T>> = true;
template <class T> constexpr bool is_special<space<T>> = true;
template <class... T> constexpr bool is_special<view<T...>> = true;

template <class Column> struct chosen { using type = Column; };

template <class Parameter> constexpr auto choose_column() {
    using Value = std::remove_pointer_t<std::remove_reference_t<Parameter>>;
    using T = std::remove_cv_t<Value>;
    constexpr bool is_pointer = std::is_pointer_v<Parameter>;
    constexpr bool is_reference = std::is_lvalue_reference_v<Parameter>;
    if constexpr (std::is_same_v<T, world>) {
        return chosen<wrong_column<Parameter, misuse::owning_world>>();
    } else if constexpr (is_special<T>) {
        if constexpr (is_pointer || (is_reference && !std::is_const_v<Value>)) {
            return chosen<wrong_column<Parameter, misuse::special_by_reference>>();
        } else {
            return chosen<special_column<T>>();
        }
    } else if constexpr (std::is_arithmetic_v<T>) {
        return chosen<wrong_column<Parameter, misuse::number>>();
    } else if constexpr (std::is_rvalue_reference_v<Parameter>) {
        return chosen<wrong_column<Parameter, misuse::rvalue>>();
    } else if constexpr (!is_pointer && !is_reference && !std::is_empty_v<T>) {
        return chosen<wrong_column<Parameter, misuse::by_value>>();
    } else if constexpr (type_of<T>.size == 0) {
        return chosen<std::conditional_t<is_pointer, optional_tag_column<T>, tag_column<T>>>();
    } else if constexpr (is_pointer) {
        return chosen<optional_column<Value>>();
    } else {
        return chosen<required_column<Value>>();
    }
}

template <class Parameter> using column = typename decltype(choose_column<Parameter>())::type;

} // namespace quoin::detail

#endif
