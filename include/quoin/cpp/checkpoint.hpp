// A state of a world, kept in memory, to which it can be put back exactly; see checkpoint.h.
#ifndef QUOIN_CPP_CHECKPOINT_HPP
#define QUOIN_CPP_CHECKPOINT_HPP

#include "owner.hpp"
#include "world.hpp"

namespace quoin {

// Values are kept by their copy constructors, so a component that cannot be copied must be
// transient.
class checkpoint {
  public:
    checkpoint() noexcept = default;
    explicit checkpoint(world_ref world) : owner_(world, qn_checkpoint_take(world)) {
    }
    explicit operator bool() const noexcept {
        return owner_.get() != nullptr;
    }

    // It can be restored again.
    bool restore() const {
        return detail::check(owner_.world(), qn_checkpoint_restore(owner_.world(), owner_.get()));
    }

    qn_checkpoint *c_ptr() const noexcept {
        return owner_.get();
    }

  private:
    detail::owner<qn_checkpoint, qn_checkpoint_destroy> owner_;
};

} // namespace quoin

#endif
