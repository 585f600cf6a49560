// Switching and removing systems, sets, observers and modules.
#ifndef QUOIN_CPP_HANDLE_HPP
#define QUOIN_CPP_HANDLE_HPP

#include "owner.hpp"
#include "scalar.hpp"

namespace quoin {

// Names a system, a set, an observer or a module. The world owns that, so a handle may be thrown
// away. It must not be used once the world is gone.
class handle {
  public:
    enum class kind {
        system,
        observer,
        module
    };

    handle() noexcept = default;
    // For one that is there already, whoever added it. A set counts as a system.
    QN_OUT_OF_LINE_ handle(const qn_world *world, kind of, text name)
        : world_(qn_native_root_(world)), kind_(of), name_(name) {
    }

    const char *name() const noexcept {
        return name_.c_str();
    }
    explicit operator bool() const noexcept {
        return world_ != nullptr;
    }

    bool enable(bool enabled) const {
        qn_status (*const calls[])(qn_world *, const char *,
                                   bool) = {qn_system_enable, qn_observer_enable, qn_module_enable};
        return detail::check(world_, calls[static_cast<int>(kind_)](world_, name(), enabled));
    }

    // Its lambda is destroyed with it.
    bool remove() const {
        return detail::check(world_, try_to_remove());
    }

    // Gives `$parameter` a value in the queries of a system or a set.
    bool bind(text parameter, scalar value) const {
        return detail::check(world_, qn_system_bind(world_, name(), parameter.c_str(), value));
    }

  private:
    friend class scoped;

    qn_status try_to_remove() const noexcept {
        qn_status (*const calls[])(qn_world *, const char *) = {
            qn_system_remove, qn_observer_remove, qn_module_remove};
        return calls[static_cast<int>(kind_)](world_, name());
    }

    qn_world *world_ = nullptr;
    kind kind_ = kind::system;
    owned_text name_;
};

// A handle that removes whatever then has its name, when it ends. It may outlast the world.
//
//     quoin::scoped hearing = world.on<Hit>([this](const Hit &hit) { ... });
class scoped : public handle {
  public:
    scoped() noexcept = default;
    scoped(handle owned) noexcept : handle(std::move(owned)) {
        if (world_ != nullptr) {
            hold_ = detail::world_hold(world_);
        }
    }
    scoped(scoped &&other) noexcept : handle(other.release()) {
        std::swap(hold_, other.hold_);
    }
    scoped &operator=(scoped other) noexcept {
        // A replacement has the same name, and must not go with what it has replaced.
        if (world_ == other.world_ && kind_ == other.kind_ && strcmp(name(), other.name()) == 0) {
            release();
        }
        std::swap<handle>(*this, other);
        std::swap(hold_, other.hold_);
        return *this;
    }
    ~scoped() {
        if (world_ == nullptr) {
            return;
        }
        if (qn_native_is_locked_(world_)) {
            // This is refused, which the error handler and the step must hear of.
            try_to_remove();
        } else if (!qn_native_is_closing_(world_)) {
            // That it is gone already is no failure.
            qn_error_handler handler = qn_world_set_error_handler(world_, {nullptr, nullptr});
            qn_status status = try_to_remove();
            qn_world_set_error_handler(world_, handler);
            if (status != QN_OK && status != QN_ERROR_NOT_FOUND) {
                qn_fail(world_, status, "%s", qn_last_error(world_)->message);
            }
        }
    }

    // Leaves it to the world after all.
    handle release() noexcept {
        return std::exchange<handle>(*this, handle());
    }

  private:
    detail::world_hold hold_;
};

} // namespace quoin

#endif
