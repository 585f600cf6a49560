// The inspector in C++. Link with quoin-inspect. inspect.h has the rules.
#ifndef QUOIN_INSPECT_HPP
#define QUOIN_INSPECT_HPP

#include "cpp/modules.hpp"
#include "inspect.h"

namespace quoin {

// An empty one does nothing, so a program can leave it off.
class inspector : public detail::owning<qn_inspector, qn_inspector_destroy> {
  public:
    inspector() noexcept = default;
    explicit inspector(world_ref world, const qn_inspector_desc &desc = {})
        : owning(world, qn_inspector_create(world, &desc)) {
    }

    // What to open in a browser. Whoever learns it can change the world.
    const char *url() const noexcept {
        return qn_inspector_url(c_ptr());
    }
    // Answers the requests that have arrived, after waiting up to so many seconds for one.
    bool poll(double wait = 0) {
        return checks(qn_inspector_poll(c_ptr(), wait));
    }
    // Skip the step if this is false: the page has paused the world.
    bool take_step() noexcept {
        return qn_inspector_take_step(c_ptr());
    }
    // Lets the page show that a step has failed, and that a later one has not.
    void note_step(qn_status status) noexcept {
        qn_inspector_note_step(c_ptr(), status);
    }
    // Says why the program takes no steps, until the next take_step.
    void halt(const char *reason) noexcept {
        qn_inspector_halt(c_ptr(), reason);
    }
};

} // namespace quoin

#endif
