// Failures, and how they cross between the library and C++.
//
// A call that fails throws quoin::error. With exceptions switched off it returns false, or a null
// entity, pointer or object, and the world's last_error() says why. One that returns a reference
// then ends the program.
#ifndef QUOIN_CPP_ERROR_HPP
#define QUOIN_CPP_ERROR_HPP

#include "basics.hpp"

#include <cstdlib>
#include <exception>

namespace quoin {

class error : public std::exception {
  public:
    explicit error(const qn_error &failure) noexcept : failure_(failure) {
    }
    const char *what() const noexcept override {
        return failure_.message;
    }
    qn_status status() const noexcept {
        return failure_.status;
    }

  private:
    qn_error failure_;
};

namespace detail {

#if QN_EXCEPTIONS_
QN_LOCAL_ inline void release_thrown(void *thrown) noexcept {
    delete static_cast<std::exception_ptr *>(thrown);
}

// Throws the last failure of a call on this world: what a callback threw, or else a quoin::error.
// Without exceptions it returns false.
[[noreturn]] QN_RARE_ inline bool raise(const qn_world *world) {
    qn_error failure;
    qn_native_cause_ cause = qn_native_take_failure_(world, &failure);
    if (cause.thrown == nullptr) {
        throw error(failure);
    }
    std::exception_ptr thrown = *static_cast<std::exception_ptr *>(cause.thrown);
    cause.release(cause.thrown);
    std::rethrow_exception(thrown);
}

// The exception that is being handled, as the library takes it. The message lasts as that does.
struct caught {
    qn_status status = QN_ERROR_INVALID;
    const char *message = "an exception that is no std::exception";
    qn_native_cause_ cause = {nullptr, release_thrown};

    QN_RARE_ caught() noexcept {
        cause.thrown = new (std::nothrow) std::exception_ptr(std::current_exception());
        try {
            throw;
        } catch (const error &failure) {
            status = failure.status();
            message = failure.what();
        } catch (const std::bad_alloc &) {
            status = QN_ERROR_MEMORY;
            message = "out of memory";
        } catch (const std::exception &failure) {
            message = failure.what();
        } catch (...) {
            return;
        }
    }
};

// In a `catch` block: makes the exception a failure of the world.
QN_RARE_ inline qn_status fail_with_caught(const qn_world *world, uint32_t part = 0) noexcept {
    caught exception;
    return qn_native_fail_(world, exception.status, exception.message, exception.cause, part);
}
#else
inline bool raise(const qn_world *) noexcept {
    return false;
}
#endif

// For what a C call returns: true, or else it raises the failure.
QN_HOT_ bool check(const qn_world *world, qn_status status) {
    return QN_LIKELY(status == QN_OK) || raise(world);
}

// The same for a pointer that is null on failure.
template <class T> T *checked(const qn_world *world, T *made) {
    if (made == nullptr) {
        raise(world);
    }
    return made;
}

// The same for the length of a text, which is zero on failure.
inline std::size_t checked_length(const qn_world *world, std::size_t length) {
    if (length == 0) {
        raise(world);
    }
    return length;
}

// For a call whose result on failure is also an ordinary one, as a count of zero is.
class failure_watch {
  public:
    explicit failure_watch(const qn_world *world) noexcept
        : world_(world), before_(qn_native_failures_(world)) {
    }
    bool raise_any() const {
        return qn_native_failures_(world_) == before_ || raise(world_);
    }

  private:
    const qn_world *world_;
    uint32_t before_;
};

// For a call that has nothing to return. The error handler has been told.
[[noreturn]] QN_RARE_ inline void raise_or_abort(const qn_world *world) {
    raise(world);
    std::abort();
}

// Calls the user's code for the library, which no exception may pass through.
template <class Call> qn_status guarded(const qn_world *world, Call &&call) noexcept {
#if QN_EXCEPTIONS_
    try {
        return call();
    } catch (...) {
        return fail_with_caught(world);
    }
#else
    (void)world;
    return call();
#endif
}

// Stands around a call that may run many callbacks, so that the right one's exception is kept.
class awaiting {
  public:
    explicit awaiting(qn_world *world) noexcept
        : world_(qn_native_await_begin_(world) ? world : nullptr) {
    }
    awaiting(const awaiting &) = delete;
    awaiting &operator=(const awaiting &) = delete;
    ~awaiting() {
        if (world_ != nullptr) {
            qn_native_await_end_(world_);
        }
    }

  private:
    qn_world *world_;
};

} // namespace detail
} // namespace quoin

#endif
