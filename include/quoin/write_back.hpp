// Writing a world's edits back into a scene's files, in C++. Link with quoin-scene. write_back.h
// has the rules.
#ifndef QUOIN_WRITE_BACK_HPP
#define QUOIN_WRITE_BACK_HPP

#include "scene.hpp"
#include "write_back.h"

namespace quoin {

namespace detail {

template <class Item, class Visit> struct scene_visitor {
    static qn_status visit(const Item *item, void *context) noexcept {
        auto *self = static_cast<scene_visitor *>(context);
        self->carrier.run([&] {
            self->status = QN_ERROR_STATE;
            self->call(*item);
            self->status = QN_OK;
        });
        return self->status;
    }

    // Throws what the visit did, or else the call's failure.
    bool finish(const qn_world *world, qn_status result) {
        carrier.finish();
        return check(world, result);
    }

    Visit &call;
    relay carrier = {};
    qn_status status = QN_OK;
};

} // namespace detail

inline bool write_back(const scene &to, const qn_write_back_desc &desc = {}) {
    return detail::check(to.home(), qn_scene_write_back(to.home(), to.c_scene(), &desc));
}

// Calls `visit(const qn_scene_change &)` for each thing that differs from the files.
template <class Visit>
bool each_change(const scene &of, Visit visit, const qn_write_back_desc &desc = {}) {
    detail::scene_visitor<qn_scene_change, Visit> visitor{visit};
    return visitor.finish(
        of.home(), qn_scene_changes(of.home(), of.c_scene(), &desc, visitor.visit, &visitor));
}

// Calls `visit(const qn_scene_file_edit &)` for each file that a write-back would change.
template <class Visit>
bool preview(const scene &of, Visit visit, const qn_write_back_desc &desc = {}) {
    detail::scene_visitor<qn_scene_file_edit, Visit> visitor{visit};
    return visitor.finish(
        of.home(), qn_scene_preview(of.home(), of.c_scene(), &desc, visitor.visit, &visitor));
}

// The next write-back adds the entity to the file.
inline bool adopt(const scene &by, entity adopted) {
    return detail::check(by.home(), qn_scene_adopt(by.home(), by.c_scene(), adopted));
}

// Gives the entity what the files say: of everything, or with revert<T> of one component.
inline bool revert(const scene &in, entity reverted, qn_component component = {}) {
    return detail::check(in.home(), qn_scene_revert(in.home(), in.c_scene(), reverted, component));
}
template <class T> bool revert(const scene &in, entity reverted) {
    return revert(in, reverted, component_id<T>());
}

} // namespace quoin

#endif
