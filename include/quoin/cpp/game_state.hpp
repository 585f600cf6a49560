// States, each an `enum class` whose values count from zero; see game_state.h.
//
// A state is a resource of that type, so a system can also take quoin::res<const Mode>.
#ifndef QUOIN_CPP_GAME_STATE_HPP
#define QUOIN_CPP_GAME_STATE_HPP

#include "world.hpp"

namespace quoin {

namespace detail {

constexpr int most_state_values = 64;

struct state_type {
    const qn_native_type_ *type;
    const char *name;
    int count;
    qn_native_name_ values[most_state_values];
};

template <class State, int value = 0> constexpr void list_values(state_type &state) {
    constexpr qn_native_name_ word = last_word(spelling_of_value<static_cast<State>(value)>());
    if constexpr (word.length > 0 && value < most_state_values) {
        state.values[state.count++] = word;
        list_values<State, value + 1>(state);
    }
}

template <class State> constexpr bool is_state() {
    if constexpr (std::is_enum_v<State> && !std::is_convertible_v<State, int>) {
        return sizeof(State) == sizeof(int32_t) &&
               last_word(spelling_of_value<static_cast<State>(0)>()).length > 0;
    } else {
        return false;
    }
}

template <class State> constexpr state_type describe_state() {
    state_type state{};
    if constexpr (is_state<State>()) {
        state.type = &type_of<State>;
        state.name = component_name<State>();
        list_values<State>(state);
    }
    return state;
}

template <class State>
QN_LOCAL_ inline constexpr state_type state_type_of = describe_state<State>();

template <class State> const state_type &state_of() noexcept {
    static_assert(is_state<State>(),
                  "quoin: a state must be an `enum class` of the size of an int, "
                  "whose values count from zero");
    return state_type_of<State>;
}

// One value of a state.
struct state_value {
    const state_type *state;
    int value;
};

template <class State> state_value value_of_state(State value) noexcept {
    if constexpr (is_state<State>()) {
        return {&state_of<State>(), static_cast<int>(value)};
    } else {
        return {&state_of<State>(), 0};
    }
}

QN_OUT_OF_LINE_ inline bool add_state(qn_world *world, const state_type &state) {
    owned_text values;
    for (int i = 0; i < state.count; i++) {
        values.append(i > 0 ? " " : "").append(state.values[i].text, state.values[i].length);
    }
    // Another type of its name must be refused before its values would be migrated.
    bool found = false;
    return check(world, qn_native_find_(world, state.type, &found)) &&
           check(world, qn_state_add(world, state.name, values.c_str())) &&
           claim(world, *state.type);
}

// Adds the state if that is due and allowed, and gives the value's name, or none on failure.
QN_OUT_OF_LINE_ inline terminated_name use_state(qn_world *world, state_value given) {
    const state_type &state = *given.state;
    if (given.value < 0 || given.value >= state.count) {
        qn_fail(world, QN_ERROR_INVALID,
                "%d is no value of the state %s; its first %d values must count from zero",
                given.value, state.name, most_state_values);
        raise(world);
        return {};
    }
    bool found = false;
    if (!check(world, qn_native_find_(world, state.type, &found))) {
        return {};
    }
    qn_state_info info;
    bool is_added = qn_native_is_locked_(world);
    for (std::size_t i = 0; !is_added && qn_state_at(world, i, &info); i++) {
        is_added = strcmp(info.name, state.name) == 0;
    }
    if (!is_added && !add_state(world, state)) {
        return {};
    }
    return terminate_name(state.values[given.value]);
}

} // namespace detail

// It begins with its first value. Any use outside a system adds a state too.
template <class State> bool world_ref::add_state() const {
    return detail::add_state(world_, detail::state_of<State>());
}

// The change takes effect as the next step begins.
template <class State> bool world_ref::set_state(State value) const {
    detail::state_value given = detail::value_of_state(value);
    detail::terminated_name word = detail::use_state(world_, given);
    return word.text[0] != '\0' &&
           detail::check(world_, qn_state_set(world_, given.state->name, word.text));
}

template <class State> State world_ref::state() const {
    const detail::state_type &type = detail::state_of<State>();
    const void *value = nullptr;
    if (detail::is_state<State>()) {
        value = detail::find_resource(world_, *type.type, false);
    }
    return value != nullptr ? *static_cast<const State *>(value) : State();
}

// The entity is despawned when the state leaves this value.
template <class State> bool world_ref::tie(entity who, State value) const {
    detail::state_value given = detail::value_of_state(value);
    detail::terminated_name word = detail::use_state(world_, given);
    return word.text[0] != '\0' &&
           detail::check(world_, qn_state_tie(world_, who, given.state->name, word.text));
}

} // namespace quoin

#endif
