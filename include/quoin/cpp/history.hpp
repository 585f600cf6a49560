// Named edits that are undone and redone; see history.h.
#ifndef QUOIN_CPP_HISTORY_HPP
#define QUOIN_CPP_HISTORY_HPP

#include "defer.hpp"
#include "owner.hpp"

namespace quoin {

// All that changes the world while it is open. Unless it is committed, that is taken back.
class edit {
  public:
    // With `merge`, it joins the edit before, if that has the same name.
    edit(world_ref world, text name, bool merge = false) {
        qn_history_desc desc = {name.c_str(), merge};
        if (detail::check(world, qn_history_begin(world, &desc))) {
            world_ = detail::world_hold(world);
        }
    }
    edit(edit &&) noexcept = default;
    ~edit() {
        if (*this && !qn_native_is_closing_(world_.get())) {
            qn_history_cancel(world_.get());
        }
    }
    // Whether it is open.
    explicit operator bool() const noexcept {
        return world_.get() != nullptr;
    }

    // False if it is not open.
    bool commit() {
        detail::world_hold world = std::move(world_);
        return world.get() != nullptr && detail::check(world.get(), qn_history_end(world.get()));
    }

  private:
    detail::world_hold world_;
};

// A world's history. It is a reference, and the world owns the edits.
class history {
  public:
    explicit history(world_ref world) noexcept : world_(world) {
    }

    // Makes an edit of what `function(world)` does. If that throws or returns false, it is taken
    // back.
    template <class Function> bool record(text name, Function &&function) const {
        edit open(world_, name);
        detail::awaiting callbacks(world_);
        return open && detail::check(world_, detail::call_on(world_, function)) && open.commit();
    }

    bool can_undo() const noexcept {
        return info().done > 0;
    }
    bool can_redo() const noexcept {
        return info().done < info().count;
    }
    // Each is false, which is no failure, if there is no such edit.
    bool undo() const {
        return can_undo() && detail::check(world_, qn_history_undo(world_));
    }
    bool redo() const {
        return can_redo() && detail::check(world_, qn_history_redo(world_));
    }

    // The newest handle of an entity that undoing or redoing has brought back.
    entity resolve(entity who) const noexcept {
        return entity(qn_history_resolve(world_, who));
    }

    // The edits are numbered from the oldest. Past the last, the name is null.
    qn_history_entry at(std::size_t index) const noexcept {
        qn_history_entry entry{};
        return qn_history_at(world_, index, &entry) ? entry : qn_history_entry{};
    }
    qn_history_info info() const noexcept {
        return qn_history_get_info(world_);
    }
    bool set_limits(qn_history_limits limits) const {
        return detail::check(world_, qn_history_set_limits(world_, limits));
    }
    bool clear() const {
        return detail::check(world_, qn_history_clear(world_));
    }

  private:
    qn_world *world_;
};

} // namespace quoin

#endif
