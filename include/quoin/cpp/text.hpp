// Text that goes into and comes out of calls, without the cost of compiling <string>.
#ifndef QUOIN_CPP_TEXT_HPP
#define QUOIN_CPP_TEXT_HPP

#include "basics.hpp"

namespace quoin {

// A parameter that takes a C string, or anything with c_str(), such as std::string. It borrows it.
class text {
  public:
    constexpr text() noexcept = default;
    constexpr text(const char *characters) noexcept : characters_(characters) {
    }
    template <class String, class = std::enable_if_t<std::is_convertible_v<
                                decltype(std::declval<const String &>().c_str()), const char *>>>
    text(const String &string) noexcept : characters_(string.c_str()) {
    }

    // Null if none was given.
    constexpr const char *c_str() const noexcept {
        return characters_;
    }

  private:
    const char *characters_ = nullptr;
};

// Text that a call has written for you.
class owned_text {
  public:
    owned_text() noexcept = default;
    explicit owned_text(text from) {
        append(from);
    }
    owned_text(const owned_text &other) {
        append(other.characters_, other.size_);
    }
    owned_text(owned_text &&other) noexcept
        : characters_(std::exchange(other.characters_, nullptr)),
          size_(std::exchange(other.size_, 0)) {
    }
    owned_text &operator=(owned_text other) noexcept {
        std::swap(characters_, other.characters_);
        std::swap(size_, other.size_);
        return *this;
    }
    ~owned_text() {
        delete[] characters_;
    }

    // `print(buffer, capacity)` returns the length, as snprintf does.
    template <class Print> static owned_text printed(Print print) {
        owned_text made;
        std::size_t length = print(nullptr, 0);
        if (length > 0) {
            made.characters_ = new char[length + 1]();
            print(made.characters_, length + 1);
            made.size_ = strlen(made.characters_);
        }
        return made;
    }

    const char *c_str() const noexcept {
        return characters_ != nullptr ? characters_ : "";
    }
    std::size_t size() const noexcept {
        return size_;
    }
    bool empty() const noexcept {
        return size_ == 0;
    }

    QN_OUT_OF_LINE_ owned_text &append(const char *characters, std::size_t length) {
        if (length == 0) {
            return *this;
        }
        char *longer = new char[size_ + length + 1];
        memcpy(longer, c_str(), size_);
        memcpy(longer + size_, characters, length);
        size_ += length;
        longer[size_] = '\0';
        delete[] std::exchange(characters_, longer);
        return *this;
    }
    owned_text &append(text more) {
        return more.c_str() != nullptr ? append(more.c_str(), strlen(more.c_str())) : *this;
    }

  private:
    char *characters_ = nullptr;
    std::size_t size_ = 0;
};

} // namespace quoin

#endif
