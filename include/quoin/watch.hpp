// Reloading scenes in C++ when their files change. Link with quoin-scene. See watch.h.
#ifndef QUOIN_WATCH_HPP
#define QUOIN_WATCH_HPP

#include "scene.hpp"
#include "watch.h"

namespace quoin {

// Watches every scene and live prefab that the world has from a file.
class watcher : public detail::owning<qn_watcher, qn_watcher_destroy> {
  public:
    watcher() noexcept = default;
    explicit watcher(world_ref world, const qn_watcher_desc &desc = {})
        : owning(world, qn_watcher_create(world, &desc)) {
    }

    // Call it between steps, with the seconds of any steady clock. A mistake in a file is to be
    // expected, so a failed reload does not throw: it changes nothing, goes to the world's error
    // handler, and gives false.
    bool poll(double now) noexcept {
        return qn_watcher_poll(c_ptr(), now) == QN_OK;
    }
};

} // namespace quoin

#endif
