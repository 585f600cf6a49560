// Scenes in C++. Link with quoin-scene. scene.h has the rules.
//
// A file can name only the types that the world knows, so register them before loading it.
#ifndef QUOIN_SCENE_HPP
#define QUOIN_SCENE_HPP

#include "cpp/modules.hpp"
#include "scene.h"

namespace quoin {

// Where a scene or a prefab comes from, and how it is loaded. It borrows all that it is given:
// quoin::scene_source("room.yaml").under(house).bind(bindings)
class scene_source {
  public:
    // For a reload, this leaves all as it was.
    scene_source() noexcept = default;
    template <class Path, class = std::enable_if_t<std::is_convertible_v<const Path &, text>>>
    scene_source(const Path &path) noexcept {
        desc_.path = text(path).c_str();
    }
    scene_source(const qn_scene_desc &desc) noexcept : desc_(desc) {
    }

    scene_source &under(entity host) noexcept {
        desc_.under = host;
        return *this;
    }
    scene_source &bind(span<const qn_scene_binding> bindings) noexcept {
        desc_.bindings = bindings.data();
        desc_.binding_count = bindings.size();
        return *this;
    }
    // A reload also takes back what the game did.
    scene_source &reset() noexcept {
        desc_.reset = true;
        return *this;
    }
    // A prefab's reloads reach its instances.
    scene_source &live() noexcept {
        desc_.live = true;
        return *this;
    }

    const qn_scene_desc *desc() const noexcept {
        return &desc_;
    }

  private:
    qn_scene_desc desc_ = {};
};

// YAML or JSON in place of a file.
inline scene_source scene_text(text source) noexcept {
    qn_scene_desc desc = {};
    desc.text = source.c_str();
    return desc;
}

// A loaded scene. The world owns it, and this only names it, so it may be copied and dropped. Like
// an entity's handle, it must not be used once the world is gone.
class scene {
  public:
    scene() noexcept = default;
    scene(world_ref world, qn_scene loaded) noexcept
        : world_(qn_native_root_(world)), scene_(loaded) {
    }

    // Applies what the files have changed, and leaves what the game did.
    bool reload(const scene_source &source = {}) const {
        return detail::check(world_, qn_scene_reload(world_, scene_, source.desc()));
    }
    bool unload() const {
        return detail::check(world_, qn_scene_unload(world_, scene_));
    }

    // By the path of keys, or a key that only one entity has. Null if there is none.
    entity find(text path) const {
        qn_scene_info unused;
        if (!qn_scene_get_info(world_, scene_, &unused)) {
            detail::raise(world_);
            return {};
        }
        return entity(qn_scene_find(world_, scene_, path.c_str()));
    }

    qn_scene c_scene() const noexcept {
        return scene_;
    }
    qn_world *home() const noexcept {
        return world_;
    }
    explicit operator bool() const noexcept {
        return scene_.record != 0;
    }

  private:
    qn_world *world_ = nullptr;
    qn_scene scene_ = {};
};

// Where changes are queued, so is the load, and the result is null.
inline scene load_scene(world_ref world, const scene_source &source) {
    qn_scene loaded = {};
    detail::check(world, qn_scene_load(world, source.desc(), &loaded));
    return {world, loaded};
}

// A scene that is unloaded along with this object, as a level is. It may outlast its world.
class scoped_scene : public scene {
  public:
    scoped_scene() noexcept = default;
    scoped_scene(world_ref world, const scene_source &source)
        : scene(load_scene(world, source)), hold_(world) {
    }
    scoped_scene(scoped_scene &&other) noexcept
        : scene(std::exchange<scene>(other, {})), hold_(std::move(other.hold_)) {
    }
    scoped_scene &operator=(scoped_scene other) noexcept {
        std::swap<scene>(*this, other);
        std::swap(hold_, other.hold_);
        return *this;
    }
    // A failure reaches only the world's error handler.
    ~scoped_scene() {
        if (*this && qn_alive(home(), c_scene().record)) {
            qn_scene_unload(home(), c_scene());
        }
    }

  private:
    detail::world_hold hold_;
};

} // namespace quoin

#endif
