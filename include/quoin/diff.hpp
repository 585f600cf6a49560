// Diffs in C++: a stream of all that changes in a world. Link with quoin-state. See diff.h.
#ifndef QUOIN_DIFF_HPP
#define QUOIN_DIFF_HPP

#include "cpp/modules.hpp"
#include "diff.h"

namespace quoin {

class diff_writer : public detail::owning<qn_diff_writer, qn_diff_writer_destroy> {
  public:
    diff_writer() noexcept = default;
    // diff_writer(world, quoin::names_of<Position, Bag>(world), "!Hidden")
    template <std::size_t count>
    diff_writer(world_ref world, const names<count> &components, text filter = {})
        : diff_writer(world, qn_selection_desc{filter.c_str(), components}) {
    }
    diff_writer(world_ref world, const qn_selection_desc &desc)
        : owning(world, qn_diff_writer_create(world, &desc)) {
    }

    // All since the last write, until the next. Empty if nothing has changed, and after a failure.
    byte_span write() {
        qn_bytes diff = {};
        return checks(qn_diff_write(c_ptr(), &diff)) ? detail::from_c(diff) : byte_span();
    }
    void restart() noexcept {
        qn_diff_restart(c_ptr());
    }
};

class diff_reader : public detail::owning<qn_diff_reader, qn_diff_reader_destroy> {
  public:
    diff_reader() noexcept = default;
    explicit diff_reader(world_ref world, const qn_diff_reader_desc &desc = {})
        : owning(world, qn_diff_reader_create(world, &desc)) {
    }

    bool apply(byte_span diff) {
        return checks(qn_diff_apply(c_ptr(), detail::to_c(diff)));
    }
    // This world's copy of the writer's entity, or null.
    entity local(entity remote) const noexcept {
        return entity(qn_diff_entity(c_ptr(), remote));
    }
};

// Of the first diff in a file or a stream of them; zero until enough of it is there to tell.
inline std::size_t diff_length(byte_span stream) noexcept {
    return qn_diff_length(detail::to_c(stream));
}

} // namespace quoin

#endif
