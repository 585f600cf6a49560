// A view of an array, as std::span is in C++20.
#ifndef QUOIN_CPP_SPAN_HPP
#define QUOIN_CPP_SPAN_HPP

#include "basics.hpp"

namespace quoin {

// As a lambda's parameter, it has the values of a whole batch.
template <class T> class span {
  public:
    constexpr span() noexcept = default;
    constexpr span(T *items, std::size_t count) noexcept : items_(items), count_(count) {
    }
    template <std::size_t count>
    constexpr span(T (&items)[count]) noexcept : items_(items), count_(count) {
    }
    template <class Container,
              class = std::enable_if_t<
                  !std::is_same_v<detail::bare<Container>, span> &&
                  std::is_convertible_v<decltype(std::declval<Container &>().data()), T *>>>
    constexpr span(Container &&container) noexcept
        : items_(container.data()), count_(container.size()) {
    }

    constexpr T *data() const noexcept {
        return items_;
    }
    constexpr std::size_t size() const noexcept {
        return count_;
    }
    constexpr bool empty() const noexcept {
        return count_ == 0;
    }
    constexpr T &operator[](std::size_t index) const noexcept {
        return items_[index];
    }
    constexpr T *begin() const noexcept {
        return items_;
    }
    constexpr T *end() const noexcept {
        return items_ + count_;
    }

  private:
    T *items_ = nullptr;
    std::size_t count_ = 0;
};

} // namespace quoin

#endif
