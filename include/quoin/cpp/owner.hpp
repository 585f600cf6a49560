// Owning an object of the C API, so that it and its world may be destroyed in either order.
#ifndef QUOIN_CPP_OWNER_HPP
#define QUOIN_CPP_OWNER_HPP

#include "error.hpp"

namespace quoin::detail {

// Keeps a world's memory, though not its contents. One that is made while systems run side by side
// keeps nothing, since counting is not for threads.
class world_hold {
  public:
    world_hold() noexcept = default;
    explicit world_hold(const qn_world *world) noexcept
        : world_(qn_native_root_(world)), retains_(!qn_native_is_locked_(world)) {
        if (retains_) {
            qn_world_retain(world_);
        }
    }
    world_hold(world_hold &&other) noexcept
        : world_(std::exchange(other.world_, nullptr)),
          retains_(std::exchange(other.retains_, false)) {
    }
    world_hold &operator=(world_hold other) noexcept {
        std::swap(world_, other.world_);
        std::swap(retains_, other.retains_);
        return *this;
    }
    ~world_hold() {
        if (retains_) {
            qn_world_release(world_);
        }
    }

    qn_world *get() const noexcept {
        return world_;
    }

  private:
    qn_world *world_ = nullptr;
    bool retains_ = false;
};

// `made` is what a C call returned. If that is null, it raises the failure.
template <class Object, void (*destroy)(Object *)> class owner {
  public:
    owner() noexcept = default;
    owner(const qn_world *world, Object *made) : object_(checked(world, made)), world_(world) {
    }
    owner(owner &&other) noexcept
        : object_(std::exchange(other.object_, nullptr)), world_(std::move(other.world_)) {
    }
    owner &operator=(owner other) noexcept {
        std::swap(object_, other.object_);
        std::swap(world_, other.world_);
        return *this;
    }
    ~owner() {
        if (object_ != nullptr) {
            destroy(object_);
        }
    }

    Object *get() const noexcept {
        return object_;
    }
    qn_world *world() const noexcept {
        return world_.get();
    }

  private:
    Object *object_ = nullptr;
    world_hold world_;
};

} // namespace quoin::detail

#endif
