// Assignments in text that run over a query's matches; see update.h.
#ifndef QUOIN_CPP_UPDATE_HPP
#define QUOIN_CPP_UPDATE_HPP

#include "query.hpp"

namespace quoin {

// It has a query of its own, which must fetch what it reads and writes:
//
//     quoin::update<Position &, const Velocity &> move(world, "Position.x += Velocity.x * dt");
template <class... Parameters> class update {
  public:
    update() noexcept = default;
    update(world_ref world, text assignments, text filter = text()) : query_(world, filter) {
        if (query_) {
            update_ = detail::checked(world, qn_update_create(query_.c_ptr(), assignments.c_str()));
        }
    }
    explicit operator bool() const noexcept {
        return query_ && update_ != nullptr;
    }

    // For a parameter of the assignments. Those of the filter are bound through matches().
    bool bind(text name, scalar value) const {
        return detail::check(query_.world(), qn_update_bind(update_, name.c_str(), value));
    }
    view<Parameters...> matches() const noexcept {
        return query_;
    }

    // Returns how many it has updated.
    std::size_t run() const {
        std::size_t count = 0;
        detail::check(query_.world(), qn_update_run(update_, &count));
        return count;
    }

  private:
    query<Parameters...> query_;
    qn_update *update_ = nullptr; // the query destroys it
};

} // namespace quoin

#endif
