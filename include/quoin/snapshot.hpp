// Snapshots in C++: a whole world as bytes. Link with quoin-state. snapshot.h has the rules.
#ifndef QUOIN_SNAPSHOT_HPP
#define QUOIN_SNAPSHOT_HPP

#include "cpp/modules.hpp"
#include "snapshot.h"

namespace quoin {

enum class compression {
    none,
    zstd
};

// What a load does about the entities that are there.
enum class on_load {
    need_empty,
    replace,
    merge
};

inline bool save_snapshot(world_ref world, text path, compression how = compression::none) {
    qn_snapshot_save_desc desc = {};
    desc.compress = how == compression::zstd;
    return detail::check(world, qn_snapshot_save(world, path.c_str(), &desc));
}

inline bytes snapshot_bytes(world_ref world, compression how = compression::none) {
    qn_snapshot_save_desc desc = {};
    desc.compress = how == compression::zstd;
    std::size_t length = 0;
    void *block = qn_snapshot_save_bytes(world, &desc, &length);
    return {world, detail::checked(world, block), length};
}

// A path, or the bytes of a snapshot. It borrows either.
class snapshot_source {
  public:
    template <class Source> snapshot_source(const Source &source) noexcept {
        if constexpr (std::is_convertible_v<const Source &, text>) {
            desc_.path = text(source).c_str();
        } else {
            const byte_span given = source;
            // Null would say that there is a file to read.
            desc_.bytes = given.empty() ? static_cast<const void *>("") : given.data();
            desc_.length = given.size();
        }
    }

    qn_snapshot_load_desc describe(on_load how) const noexcept {
        qn_snapshot_load_desc desc = desc_;
        desc.replace = how == on_load::replace;
        desc.merge = how == on_load::merge;
        return desc;
    }

  private:
    qn_snapshot_load_desc desc_ = {};
};

// Values convert to the types that the world has, so register those that may have changed first.
inline bool load_snapshot(world_ref world, snapshot_source source,
                          on_load how = on_load::need_empty) {
    const qn_snapshot_load_desc desc = source.describe(how);
    return detail::check(world, qn_snapshot_load(world, &desc));
}

// `on_warning(const char *)` hears of each field or component that was dropped. What it throws is
// thrown again once the snapshot has loaded.
template <class Hear>
bool load_snapshot(world_ref world, snapshot_source source, on_load how, Hear on_warning) {
    detail::warning_relay<Hear> relay(on_warning);
    qn_snapshot_load_desc desc = source.describe(how);
    desc.on_warning = relay.on_warning;
    desc.context = &relay;
    const bool loaded = detail::check(world, qn_snapshot_load(world, &desc));
    relay.finish();
    return loaded;
}

} // namespace quoin

#endif
