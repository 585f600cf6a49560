// A value without parts, for the parameters of queries and the cells of summaries.
#ifndef QUOIN_CPP_SCALAR_HPP
#define QUOIN_CPP_SCALAR_HPP

#include "entity.hpp"
#include "text.hpp"

namespace quoin {

// It is made from a bool, a number, an enum, an entity or a string, which it borrows.
class scalar {
  public:
    constexpr scalar() noexcept = default;
    constexpr scalar(qn_scalar value) noexcept : value_(value) {
    }
    template <class T> scalar(const T &value) noexcept {
        if constexpr (std::is_same_v<T, bool>) {
            value_ = qn_scalar_bool(value);
        } else if constexpr (std::is_base_of_v<quoin::entity, T>) {
            value_ = qn_scalar_entity(value);
        } else if constexpr (std::is_floating_point_v<T>) {
            value_ = qn_scalar_real(static_cast<double>(value));
        } else if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(uint64_t)) {
            value_ = qn_scalar_uint(value);
        } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            value_ = qn_scalar_int(static_cast<int64_t>(value));
        } else if constexpr (std::is_convertible_v<const T &, text>) {
            value_ = qn_scalar_string(text(value).c_str());
        } else {
            static_assert(detail::never<T>, "quoin: this must be a bool, a number, an enum, an "
                                            "entity or a string");
        }
    }

    constexpr operator qn_scalar() const noexcept {
        return value_;
    }
    constexpr qn_scalar_kind kind() const noexcept {
        return value_.kind;
    }
    constexpr bool is_null() const noexcept {
        return value_.kind == QN_SCALAR_NULL;
    }

    // A bool or any number, converted as by a cast. Anything else gives zero.
    template <class Number = double> Number number() const noexcept {
        switch (value_.kind) {
        case QN_SCALAR_BOOL:
            return static_cast<Number>(value_.as.boolean);
        case QN_SCALAR_INT:
            return static_cast<Number>(value_.as.integer);
        case QN_SCALAR_UINT:
            return static_cast<Number>(value_.as.natural);
        case QN_SCALAR_REAL:
            return static_cast<Number>(value_.as.real);
        default:
            return Number();
        }
    }
    // Each is null if it is something else. An enum is the string of its enumerator.
    const char *string() const noexcept {
        return value_.kind == QN_SCALAR_STRING ? value_.as.string : nullptr;
    }
    quoin::entity entity() const noexcept {
        return quoin::entity(value_.kind == QN_SCALAR_ENTITY ? value_.as.entity : 0);
    }

  private:
    qn_scalar value_{};
};

} // namespace quoin

#endif
