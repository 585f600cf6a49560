// Saving a world as a scene in C++. Link with quoin-scene. save.h has the rules.
#ifndef QUOIN_SAVE_HPP
#define QUOIN_SAVE_HPP

#include "cpp/modules.hpp"
#include "save.h"

namespace quoin {

// By default, the whole world as YAML.
inline bool save_scene(world_ref world, text path, const qn_scene_save_desc &desc = {}) {
    return detail::check(world, qn_scene_save(world, path.c_str(), &desc));
}

// `on_warning(const char *)` hears of each thing that a scene cannot keep. What it throws is thrown
// again once the file is written.
template <class Hear>
bool save_scene(world_ref world, text path, qn_scene_save_desc desc, Hear on_warning) {
    detail::warning_relay<Hear> relay(on_warning);
    desc.on_warning = relay.on_warning;
    desc.context = &relay;
    const bool saved = save_scene(world, path, desc);
    relay.finish();
    return saved;
}

inline owned_text save_scene_text(world_ref world, const qn_scene_save_desc &desc = {}) {
    char *saved = detail::checked(world, qn_scene_save_text(world, &desc));
    const bytes block(world, saved, 0);
    return owned_text(saved);
}

} // namespace quoin

#endif
