// When a system or a set runs. Options are chained, and borrow their texts:
//
//     quoin::system_options().after("input").during(Mode::play).parallel()
#ifndef QUOIN_CPP_SCHEDULE_OPTIONS_HPP
#define QUOIN_CPP_SCHEDULE_OPTIONS_HPP

#include "game_state.hpp"

namespace quoin {

namespace detail {

// The values of states for one option, as text, as enums, or both.
class state_list {
  public:
    void add(text names) noexcept {
        names_ = names;
    }
    void add(state_value value) noexcept {
        if (count_ < capacity) {
            values_[count_] = value;
        }
        count_++;
    }

    // Adds the states, and points `option` at the text, which lies in `written`.
    QN_OUT_OF_LINE_ bool write(qn_world *world, owned_text &written, const char *&option) const {
        if (count_ > capacity) {
            return check(world, qn_fail(world, QN_ERROR_LIMIT,
                                        "an option takes at most %zu enums; give the rest as text",
                                        capacity));
        }
        written.append(names_);
        for (std::size_t i = 0; i < count_; i++) {
            terminated_name value = use_state(world, values_[i]);
            if (value.text[0] == '\0') {
                return false;
            }
            written.append(written.empty() ? "" : " ");
            written.append(values_[i].state->name).append(".").append(value.text);
        }
        option = written.empty() ? nullptr : written.c_str();
        return true;
    }

  private:
    static constexpr std::size_t capacity = 8;

    text names_;
    state_value values_[capacity] = {};
    std::size_t count_ = 0;
};

// What systems and sets have in common. Each is as in qn_system_desc.
template <class Options, class Desc> class schedule_options {
  public:
    Options &schedule(text name) noexcept {
        desc_.schedule = name.c_str();
        return self();
    }
    Options &in_set(text name) noexcept {
        desc_.set = name.c_str();
        return self();
    }
    Options &before(text names) noexcept {
        desc_.before = names.c_str();
        return self();
    }
    Options &after(text names) noexcept {
        desc_.after = names.c_str();
        return self();
    }
    Options &when(text query) noexcept {
        desc_.when = query.c_str();
        return self();
    }
    Options &late() noexcept {
        desc_.late = true;
        return self();
    }
    Options &every(double seconds) noexcept {
        desc_.every = seconds;
        return self();
    }

    // Each takes an enum, and may be given again for more, or a text such as "Mode.play".
    template <class Value> Options &during(const Value &value) noexcept {
        return add_state(during_, value);
    }
    template <class Value> Options &on_enter(const Value &value) noexcept {
        return add_state(on_enter_, value);
    }
    template <class Value> Options &on_exit(const Value &value) noexcept {
        return add_state(on_exit_, value);
    }

    // A descriptor with the texts that it points to.
    struct written {
        Desc desc;
        owned_text texts[3];
    };

    bool write(qn_world *world, written &to) const {
        to.desc = desc_;
        return during_.write(world, to.texts[0], to.desc.during) &&
               on_enter_.write(world, to.texts[1], to.desc.on_enter) &&
               on_exit_.write(world, to.texts[2], to.desc.on_exit);
    }

  protected:
    Desc desc_{};

  private:
    Options &self() noexcept {
        return static_cast<Options &>(*this);
    }

    template <class Value> Options &add_state(state_list &to, const Value &value) noexcept {
        if constexpr (std::is_convertible_v<const Value &, text>) {
            to.add(text(value));
        } else {
            to.add(value_of_state(value));
        }
        return self();
    }

    state_list during_;
    state_list on_enter_;
    state_list on_exit_;
};

} // namespace detail

class system_options : public detail::schedule_options<system_options, qn_system_desc> {
  public:
    // The lambda is then called on several threads at once.
    system_options &parallel(uint32_t grain = 0) noexcept {
        desc_.parallel = true;
        desc_.grain = grain;
        return *this;
    }
    system_options &main_thread() noexcept {
        desc_.main_thread = true;
        return *this;
    }
    // It runs alone, and may use a captured world freely.
    system_options &exclusive() noexcept {
        desc_.exclusive = true;
        return *this;
    }
    system_options &spawns() noexcept {
        desc_.spawns = true;
        return *this;
    }
    system_options &searches(text components) noexcept {
        desc_.searches = components.c_str();
        return *this;
    }
    system_options &sort_by(text field) noexcept {
        desc_.sort_by = field.c_str();
        return *this;
    }
    system_options &descending() noexcept {
        desc_.descending = true;
        return *this;
    }
    system_options &shuffled() noexcept {
        desc_.shuffled = true;
        return *this;
    }
    template <class Relation = child_of> system_options &parents_first() noexcept {
        desc_.parents_first = component_id<Relation>();
        relation_ = &detail::type_of<Relation>;
        return *this;
    }

    bool write(qn_world *world, written &to) const {
        return (relation_ == nullptr || detail::claim(world, *relation_, relation)) &&
               schedule_options::write(world, to);
    }

  private:
    const qn_native_type_ *relation_ = nullptr;
};

class set_options : public detail::schedule_options<set_options, qn_system_set_desc> {
  public:
    // As in qn_system_set_desc.
    set_options &fixed(double seconds, uint32_t max_passes = 0) noexcept {
        desc_.fixed = seconds;
        desc_.max_passes = max_passes;
        return *this;
    }
};

} // namespace quoin

#endif
