// Prefabs in C++: scenes that are read once and spawned often. Link with quoin-scene. See prefab.h.
#ifndef QUOIN_PREFAB_HPP
#define QUOIN_PREFAB_HPP

#include "prefab.h"
#include "scene.hpp"

namespace quoin {

class prefab : public detail::owning<qn_prefab, qn_prefab_destroy> {
  public:
    prefab() noexcept = default;
    prefab(world_ref world, const scene_source &source)
        : owning(world, qn_prefab_load(world, source.desc())) {
    }

    bool reload(const scene_source &source = {}) {
        return checks(qn_prefab_reload(c_ptr(), source.desc()));
    }

    // Returns the root, whose values those given replace or join. A system passes its own world,
    // and may give only types that are registered.
    template <class... T> entity spawn(world_ref world, const T &...values) const {
        qn_world *to = world;
        if (!(detail::claim(to, detail::type_of<T>) && ...)) {
            return {};
        }
        // An array cannot be empty.
        const qn_value lent[] = {detail::lend(values)..., qn_value{}};
        const uint64_t failures = qn_native_event_failures_(to);
        const qn_entity root = qn_prefab_spawn_values(to, c_ptr(), lent, sizeof...(T));
        return detail::checked_entity(to, root, failures);
    }

    // The root's value, to start another from, or null. It lasts until a reload.
    template <class T> const T *find() const {
        if (!detail::is_known(home(), detail::type_of<T>)) {
            return nullptr;
        }
        return static_cast<const T *>(
            qn_prefab_get_id(c_ptr(), component_id<T>(), detail::type_of<T>.size));
    }
};

} // namespace quoin

#endif
