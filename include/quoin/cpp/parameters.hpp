// What a query's or a system's lambda can ask for, beside these:
//
//     const T &, T &     a component, to read or to write; writing marks it as changed
//     const T *, T *     the same, or null if the entity lacks it
//     quoin::entity      the match
//     quoin::span<T>     a whole batch's values, or with `const entity` its entities
//     quoin::world_ref   the world, which queues changes
//     quoin::view<...>   in a system, a further query
//     quoin::space<T>    in a system, a space to search
//     a filter           see filter.hpp
#ifndef QUOIN_CPP_PARAMETERS_HPP
#define QUOIN_CPP_PARAMETERS_HPP

#include "entity.hpp"
#include "filter.hpp"

namespace quoin {

namespace detail {

template <class T> class pointer_to : public special {
  public:
    constexpr explicit pointer_to(T *value = nullptr) noexcept : value_(value) {
    }
    constexpr T &operator*() const noexcept {
        return *value_;
    }
    constexpr T *operator->() const noexcept {
        return value_;
    }
    constexpr T *get() const noexcept {
        return value_;
    }
    constexpr explicit operator bool() const noexcept {
        return value_ != nullptr;
    }

  private:
    T *value_;
};

} // namespace detail

// The seconds that this run of a system stands for.
struct delta_time : detail::special {
    float seconds;

    constexpr operator float() const noexcept {
        return seconds;
    }
};

// A resource: res<const Wind> reads it and res<Score> writes it. Nothing matches while it is
// absent.
template <class T> struct res : detail::pointer_to<T> { using detail::pointer_to<T>::pointer_to; };

// Whether the entity has the component, which is not read.
template <class T> struct has : detail::special {
    bool value;

    constexpr operator bool() const noexcept {
        return value;
    }
};

// A component that counts as changed only where write() is called.
template <class T> class tracked : public detail::pointer_to<const T> {
  public:
    tracked(T *value, qn_iter *it, std::size_t row) noexcept
        : detail::pointer_to<const T>(value), it_(it), row_(row) {
    }
    T &write() const noexcept {
        qn_mark_id(it_, component_id<T>(), row_);
        return *const_cast<T *>(this->get());
    }

  private:
    qn_iter *it_;
    std::size_t row_;
};

// The T of the link's target; of the nearest ancestor that has one; and the entity's own, or else
// that ancestor's.
template <class Relation, class T> struct target : detail::pointer_to<const T> {
    using detail::pointer_to<const T>::pointer_to;
};
template <class Relation, class T> struct ancestor : detail::pointer_to<const T> {
    using detail::pointer_to<const T>::pointer_to;
};
template <class Relation, class T> struct inherited : detail::pointer_to<const T> {
    using detail::pointer_to<const T>::pointer_to;
};

// The entity's first target. Asking for it also lets a system walk the relation.
template <class Relation> struct link_target : entity, detail::special { using entity::entity; };

// In a join, after `struct other;`: the entity that @other stands for, and its T.
template <class Variable> struct variable : entity, detail::special { using entity::entity; };
template <class Variable, class T> struct joined : detail::pointer_to<const T> {
    using detail::pointer_to<const T>::pointer_to;
};

// Lets a res, target, ancestor, inherited, link_target or joined be null, and a span be empty.
template <class Parameter> struct optional : Parameter {
    constexpr optional(Parameter value) noexcept : Parameter(value) {
    }
};

template <class... Parameters> class view;
template <class T> class space;

} // namespace quoin

#endif
