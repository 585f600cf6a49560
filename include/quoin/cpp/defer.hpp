// Putting changes off.
#ifndef QUOIN_CPP_DEFER_HPP
#define QUOIN_CPP_DEFER_HPP

#include "callback.hpp"

namespace quoin {

namespace detail {

// While it lasts, the world queues its changes. If it is left early, as by an exception, those are
// applied all the same, and only the error handler hears of their failures.
class deferral {
  public:
    explicit deferral(qn_world *world) noexcept : world_(world) {
        qn_defer_begin(world);
    }
    deferral(const deferral &) = delete;
    deferral &operator=(const deferral &) = delete;
    ~deferral() {
        end();
    }

    qn_status end() noexcept {
        return world_ != nullptr ? qn_defer_end(std::exchange(world_, nullptr)) : QN_OK;
    }

  private:
    qn_world *world_;
};

// Calls a function that takes the world, or nothing. It may return false to fail without an
// exception, after a call that has failed or world.fail().
template <class Function> qn_status call_on(qn_world *world, Function &function) noexcept {
    return guarded(world, [&] {
        auto call = [&] {
            if constexpr (std::is_invocable_v<Function &, world_ref>) {
                return function(world_ref(world));
            } else if constexpr (std::is_invocable_v<Function &>) {
                return function();
            } else {
                static_assert(never<Function>,
                              "quoin: this function must take a quoin::world_ref, or nothing");
            }
        };
        if constexpr (std::is_same_v<decltype(call()), bool>) {
            if (!call()) {
                qn_status status = qn_last_error(world)->status;
                return status != QN_OK ? status
                                       : qn_fail(world, QN_ERROR_INVALID, "a callback has failed");
            }
        } else {
            call();
        }
        return QN_OK;
    });
}

template <class Closure> qn_status call_once(qn_world *world, void *context) noexcept {
    qn_status status = call_on(world, static_cast<Closure *>(context)->function);
    Closure::release(context);
    return status;
}

template <class Closure> void drop_call(const qn_world *, void *context) noexcept {
    Closure::release(context);
}

} // namespace detail

template <class Function> bool world_ref::deferred(Function &&function) const {
    detail::deferral queueing(world_);
    function();
    return detail::check(world_, queueing.end());
}

template <class Function> bool world_ref::defer(Function &&function) const {
    if (!qn_is_deferred(world_)) {
        return detail::check(world_, qn_world_flush(world_)) &&
               detail::check(world_, detail::call_on(world_, function));
    }
    using Closure = detail::closure<std::decay_t<Function>>;
    Closure *made = new Closure{std::forward<Function>(function)};
    detail::pending_context context(made, Closure::release);
    return context.hand_over(
        world_, qn_defer(world_, detail::call_once<Closure>, detail::drop_call<Closure>, made));
}

} // namespace quoin

#endif
