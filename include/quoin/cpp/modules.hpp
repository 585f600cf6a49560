// What the modules' headers share: bytes, lists of names, values and callbacks.
#ifndef QUOIN_CPP_MODULES_HPP
#define QUOIN_CPP_MODULES_HPP

#include "../encode.h"
#include "../quoin.hpp"

#include <initializer_list>

namespace quoin {

// Bytes that are borrowed. Anything with data() and size() converts, such as a std::vector.
using byte_span = span<const uint8_t>;

// Bytes that a call has written for you. They may outlast their world.
class bytes {
  public:
    bytes() noexcept = default;
    // Takes over a block of the world's memory.
    bytes(const qn_world *world, void *block, std::size_t size) noexcept
        : world_(world), block_(block), size_(block != nullptr ? size : 0) {
    }
    bytes(bytes &&other) noexcept
        : world_(std::move(other.world_)), block_(std::exchange(other.block_, nullptr)),
          size_(std::exchange(other.size_, 0)) {
    }
    bytes &operator=(bytes other) noexcept {
        std::swap(world_, other.world_);
        std::swap(block_, other.block_);
        std::swap(size_, other.size_);
        return *this;
    }
    ~bytes() {
        if (block_ != nullptr) {
            qn_memory_resize(world_.get(), block_, 0);
        }
    }

    const uint8_t *data() const noexcept {
        return static_cast<const uint8_t *>(block_);
    }
    std::size_t size() const noexcept {
        return size_;
    }
    explicit operator bool() const noexcept {
        return block_ != nullptr;
    }

  private:
    detail::world_hold world_;
    void *block_ = nullptr;
    std::size_t size_ = 0;
};

// Names in braces, for a C descriptor: `desc.components = listed` after
// `quoin::names listed = {"Position", "res Time"}`. It borrows the names themselves.
template <std::size_t count> class names {
  public:
    template <class... Name> constexpr names(Name... given) noexcept : items_{given..., nullptr} {
    }
    constexpr operator const char * const *() const &noexcept {
        return items_;
    }
    // The descriptor would outlast the list.
    operator const char * const *() const && = delete;

  private:
    const char *items_[count + 1];
};
template <class... Name> names(Name...) -> names<sizeof...(Name)>;

// Registers these types, and gives their names.
template <class... T> names<sizeof...(T)> names_of([[maybe_unused]] world_ref world) {
    (detail::claim(world, detail::type_of<T>), ...);
    return {component_name<T>()...};
}

namespace detail {

inline qn_bytes to_c(byte_span bytes) noexcept {
    return {bytes.data(), bytes.size()};
}

inline byte_span from_c(qn_bytes bytes) noexcept {
    return {bytes.data, bytes.length};
}

// What the owning types have in common. One that is empty, as after a move or a failure without
// exceptions, may only be tested, assigned to and destroyed.
template <class Object, void (*destroy)(Object *)> class owning {
  public:
    // For the C calls.
    Object *c_ptr() const noexcept {
        return owner_.get();
    }
    explicit operator bool() const noexcept {
        return owner_.get() != nullptr;
    }

  protected:
    owning() noexcept = default;
    owning(const qn_world *world, Object *made) : owner_(world, made) {
    }
    qn_world *home() const noexcept {
        return owner_.world();
    }
    bool checks(qn_status status) const {
        return check(home(), status);
    }

  private:
    owner<Object, destroy> owner_;
};

// A value for a C call that copies it. The type must have been claimed.
template <class T> qn_value lend(const T &value) noexcept {
    static_assert(can_copy<T>(),
                  "quoin: this call copies its value, and this type cannot be copied");
    return {component_id<T>(), type_of<T>.size, type_of<T>.size > 0 ? address_of(value) : nullptr};
}

// Takes the first exception from callbacks that cannot fail their call, and throws it afterwards.
class relay {
  public:
    template <class Call> void run(Call &&call) noexcept {
#if QN_EXCEPTIONS_
        try {
            call();
        } catch (...) {
            if (!thrown_) {
                thrown_ = std::current_exception();
            }
        }
#else
        call();
#endif
    }

    void finish() {
#if QN_EXCEPTIONS_
        if (thrown_) {
            std::rethrow_exception(std::exchange(thrown_, nullptr));
        }
#endif
    }

  private:
#if QN_EXCEPTIONS_
    std::exception_ptr thrown_;
#endif
};

// The context for a C callback that hears of warnings.
template <class Hear> struct warning_relay : relay {
    explicit warning_relay(Hear &given) noexcept : hear(given) {
    }
    static void on_warning(const char *message, void *context) noexcept {
        auto *self = static_cast<warning_relay *>(context);
        self->run([&] { self->hear(message); });
    }
    Hear &hear;
};

} // namespace detail
} // namespace quoin

#endif
