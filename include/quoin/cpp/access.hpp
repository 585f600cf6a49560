// Reading and changing one entity's components.
//
// The inlined halves are those of the C macros, but they test the type's signature in place of the
// component's key. So they cost no more, and another type of the same name never passes.
#ifndef QUOIN_CPP_ACCESS_HPP
#define QUOIN_CPP_ACCESS_HPP

#include "component.hpp"
#include "entity.hpp"

namespace quoin::detail {

QN_HOT_ qn_component component_of(const qn_native_type_ &type) noexcept {
    return {type.id, nullptr};
}

QN_HOT_ uint32_t claim_of(const qn_native_type_ &type) noexcept {
    return static_cast<uint32_t>(type.signature);
}

// False unless the type has claimed a component of the tables, which has a place.
QN_HOT_ bool find_arrays(const qn_index_ *index, const qn_native_type_ &type,
                         qn_arrays_ &arrays) noexcept {
    std::size_t first = qn_place_of_(type.id, 0);
    std::size_t second = qn_place_of_(type.id, 1);
    if (QN_ALMOST_SURE_(index->claims[first] == claim_of(type))) {
        arrays = index->places[first].arrays;
        return true;
    }
    arrays = index->places[second].arrays;
    return QN_ALMOST_SURE_(index->claims[second] == claim_of(type));
}

// True only if the C macros' inlined halves may be used for the type.
QN_HOT_ bool is_claimed(const qn_world *world, const qn_native_type_ &type) noexcept {
    uint32_t first = world->index_->claims[qn_place_of_(type.id, 0)];
    uint32_t second = world->index_->claims[qn_place_of_(type.id, 1)];
    return QN_LIKELY(first == claim_of(type) || first == ~claim_of(type) ||
                     second == claim_of(type) || second == ~claim_of(type));
}

// False if it is not registered, and on failure.
QN_OUT_OF_LINE_ inline bool is_known(const qn_world *world, const qn_native_type_ &type) {
    bool found = false;
    return check(world, qn_native_find_(world, &type, &found)) && found;
}

inline bool claim(qn_world *world, const qn_native_type_ &type, unsigned options = 0) {
    return check(world, qn_native_claim_(world, &type, options));
}

QN_OUT_OF_LINE_ inline void *find_slowly(qn_world *world, qn_entity entity,
                                         const qn_native_type_ &type, bool writes) {
    if (!is_known(world, type) || !qn_alive(world, entity)) {
        return nullptr;
    }
    if (writes) {
        return qn_get_mut_id(world, entity, component_of(type), type.size);
    }
    return const_cast<void *>(qn_get_id(world, entity, component_of(type), type.size));
}

QN_OUT_OF_LINE_ inline void *need_slowly(qn_world *world, qn_entity entity,
                                         const qn_native_type_ &type, bool writes) {
    void *value = find_slowly(world, entity, type, writes);
    if (value != nullptr) {
        return value;
    }
    int length = static_cast<int>(type.name.length);
    unsigned slot = qn_entity_slot(entity);
    unsigned generation = qn_entity_generation(entity);
    if (qn_alive(world, entity)) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "entity #%u.%u has no %.*s", slot, generation, length,
                type.name.text);
    } else {
        qn_fail(world, QN_ERROR_DEAD, "cannot get the %.*s of entity #%u.%u, which is not alive",
                length, type.name.text, slot, generation);
    }
    raise_or_abort(world);
}

// These two give null to leave it to the library.
QN_HOT_ void *read_quickly(const qn_world *world, qn_entity entity,
                           const qn_native_type_ &type) noexcept {
    const qn_index_ *index = world->index_;
    qn_arrays_ arrays;
    if (!find_arrays(index, type, arrays)) {
        return nullptr;
    }
    return qn_arrays_read_(arrays, index->records, index->record_count, entity, type.size);
}

QN_HOT_ void *write_quickly(qn_world *world, qn_entity entity,
                            const qn_native_type_ &type) noexcept {
    const qn_index_ *index = world->index_;
    std::size_t place = qn_place_of_(type.id, 0);
    if (!QN_LIKELY(index->claims[place] == claim_of(type))) {
        place = qn_place_of_(type.id, 1);
    }
    if (!QN_LIKELY(index->claims[place] == claim_of(type) && index->lends[place])) {
        return nullptr;
    }
    return qn_mark_in_place_(world, entity, component_of(type), type.size, place);
}

QN_OUT_OF_LINE_ inline void *find_resource(qn_world *world, const qn_native_type_ &type,
                                           bool writes) {
    if (!is_known(world, type)) {
        return nullptr;
    }
    if (writes) {
        return qn_get_resource_mut_id(world, component_of(type), type.size);
    }
    return const_cast<void *>(qn_get_resource_id(world, component_of(type), type.size));
}

QN_HOT_ const void *read_resource(qn_world *world, const qn_native_type_ &type) {
    qn_arrays_ arrays;
    if (find_arrays(world->index_, type, arrays) &&
        QN_ALMOST_SURE_(arrays[QN_RESOURCE_ENTRY_] != nullptr)) {
        return arrays[QN_RESOURCE_ENTRY_];
    }
    return find_resource(world, type, false);
}

[[noreturn]] QN_RARE_ inline void refuse_absent_resource(const qn_world *world,
                                                         const qn_native_type_ &type) {
    qn_fail(world, QN_ERROR_NOT_FOUND, "the world has no resource %.*s",
            static_cast<int>(type.name.length), type.name.text);
    raise_or_abort(world);
}

template <class T> T *present(const qn_world *world, T *resource) {
    if (!QN_LIKELY(resource != nullptr)) {
        refuse_absent_resource(world, type_of<std::remove_const_t<T>>);
    }
    return resource;
}

// The description of a type whose value is asked for.
template <class T> QN_HOT_ const qn_native_type_ &with_data() noexcept {
    static_assert(type_of<T>.size > 0, "quoin: a tag has no value to get; use has<T>()");
    return type_of<T>;
}

// Runs a constructor in the world's memory. `data` is the function that calls it.
template <class Construct>
bool make_by(const qn_world *world, void *to, const void *data) noexcept {
    return guarded(world, [&] {
               (*static_cast<const Construct *>(data))(to);
               return QN_OK;
           }) == QN_OK;
}

// The same for a copy or a move: `Given` is const T & or T &&.
template <class Given> bool make_from(const qn_world *world, void *to, const void *data) noexcept {
    using T = bare<Given>;
    return guarded(world, [&] {
               ::new (to) T(static_cast<Given>(*static_cast<T *>(const_cast<void *>(data))));
               return QN_OK;
           }) == QN_OK;
}

// An argument as the library takes it. `Given` is as a forwarding reference deduces it.
template <class Given> QN_HOT_ qn_native_value_ value_of(const bare<Given> &value) noexcept {
    using T = bare<Given>;
    constexpr bool moves = std::is_same_v<Given, T>;
    if constexpr (type_of<T>.size == 0) {
        return {&type_of<T>, nullptr, nullptr};
    } else if constexpr (is_plain<T> || !is_movable<T>()) {
        return {&type_of<T>, address_of(value), nullptr};
    } else if constexpr (moves) {
        return {&type_of<T>, address_of(value), make_from<T &&>};
    } else if constexpr (can_copy<T>()) {
        return {&type_of<T>, address_of(value), make_from<const T &>};
    } else {
        static_assert(never<T>, "quoin: this component cannot be copied; pass it with std::move");
        return {};
    }
}

// A type alone, for a change that needs no value.
template <class T> constexpr qn_native_value_ no_value() noexcept {
    return {&type_of<T>, nullptr, nullptr};
}

QN_OUT_OF_LINE_ inline bool change(qn_world *world, qn_native_verb_ verb, qn_entity entity,
                                   qn_entity target, const qn_native_value_ *values,
                                   std::size_t count) {
    return check(world, qn_native_change_(world, verb, &entity, target, values, count));
}

inline bool change(qn_world *world, qn_native_verb_ verb, qn_entity entity, qn_entity target,
                   qn_native_value_ value) {
    return change(world, verb, entity, target, &value, 1);
}

// A spawn and a clone return their entity even if an observer has failed.
inline entity checked_entity(const qn_world *world, qn_entity made, uint64_t failures_before) {
    if (made == 0 || qn_native_event_failures_(world) != failures_before) {
        raise(world);
    }
    return entity(made);
}

QN_OUT_OF_LINE_ inline entity spawn_slowly(qn_world *world, const qn_native_value_ *values,
                                           std::size_t count) {
    uint64_t failures = qn_native_event_failures_(world);
    qn_entity made = 0;
    qn_native_change_(world, QN_NATIVE_SPAWN_, &made, 0, values, count);
    return checked_entity(world, made, failures);
}

#if defined(QN_MOST_INLINE_VALUES_)
QN_HOT_ bool find_cell(const qn_index_ *index, const qn_native_type_ &type, uint32_t table,
                       uint32_t row, void *&cell) noexcept {
    qn_arrays_ arrays;
    if (!find_arrays(index, type, arrays)) {
        return false;
    }
    cell = qn_arrays_at_(arrays, table, row, type.size);
    return cell != nullptr;
}

// As qn_spawn_by_hint_.
template <class... T>
QN_HOT_ qn_entity spawn_quickly(qn_world *world, const T &...values) noexcept {
    const qn_index_ *index = world->index_;
    const qn_spawn_hint_ *hint =
        &index->spawns[qn_spawn_hint_of_((qn_summand_(type_of<T>.id) + ...))];
    if (!QN_LIKELY(world->mode_ == 0 && hint->count != nullptr && *hint->count < hint->capacity)) {
        return 0;
    }
    qn_table *table = hint->table;
    void *cells[sizeof...(T)];
    std::size_t found = 0;
    if (!(find_cell(index, type_of<T>, hint->number, *hint->count, cells[found++]) && ...)) {
        return 0;
    }
    std::size_t filled = 0;
    (qn_copy_fields_(cells[filled++], address_of(values), type_of<T>.size), ...);
    return qn_spawn_enter_(world, table, sizeof...(T));
}
#endif

template <class T> constexpr bool is_small_and_plain = is_plain<T> && sizeof(T) <= 256;

// Taking the addresses of copies leaves the caller's values in registers for the quick way.
template <class... T> QN_HOT_ entity spawn_copies(qn_world *world, T... copies) {
    const qn_native_value_ values[] = {value_of<T>(copies)...};
    return spawn_slowly(world, values, sizeof...(T));
}

// The compiler inlines what follows where it finds that worth while, as in a loop.
template <class... T> inline entity spawn_plain(qn_world *world, const T &...values) {
#if defined(QN_MOST_INLINE_VALUES_)
    if constexpr (sizeof...(T) <= QN_MOST_INLINE_VALUES_) {
        qn_entity made = spawn_quickly(world, values...);
        if (QN_LIKELY(made != 0)) {
            return entity(made);
        }
    }
#endif
    return spawn_copies<T...>(world, values...);
}

template <class T> inline bool set_plain(qn_world *world, qn_entity entity, const T &value) {
    const qn_native_type_ &type = type_of<T>;
    if (type_of<T>.size > 0 && is_claimed(world, type)) {
        return check(world, qn_set_inline_(qn_set_id, world, entity, component_of(type), type.size,
                                           address_of(value)));
    }
    return change(world, QN_NATIVE_SET_, entity, 0, value_of<T>(value));
}

inline bool add_default(qn_world *world, qn_entity entity, const qn_native_type_ &type) {
    if (is_claimed(world, type)) {
        return check(world,
                     qn_add_inline_(qn_add_id, world, entity, component_of(type), type.size));
    }
    return change(world, QN_NATIVE_ADD_, entity, 0, {&type, nullptr, nullptr});
}

inline bool remove_value(qn_world *world, qn_entity entity, const qn_native_type_ &type) {
    if (is_claimed(world, type)) {
        return check(world,
                     qn_remove_inline_(qn_remove_id, world, entity, component_of(type), type.size));
    }
    return change(world, QN_NATIVE_REMOVE_, entity, 0, {&type, nullptr, nullptr});
}

inline bool has_value(const qn_world *world, qn_entity entity, const qn_native_type_ &type) {
    return (is_claimed(world, type) || is_known(world, type)) &&
           qn_has_id(world, entity, component_of(type));
}

template <class... Given> constexpr bool check_values() {
    return sizeof...(Given) <= QN_NATIVE_MOST_VALUES_ && are_distinct<bare<Given>...>;
}

template <class... Given> void refuse_values() {
    static_assert(sizeof...(Given) <= QN_NATIVE_MOST_VALUES_,
                  "quoin: one call takes at most 64 components");
    static_assert(are_distinct<bare<Given>...>, "quoin: a component is given twice");
}

// Aggregates have no constructors before C++20.
template <class T, class... Arguments> T construct(Arguments &&...arguments) {
    if constexpr (std::is_constructible_v<T, Arguments...>) {
        return T(std::forward<Arguments>(arguments)...);
    } else {
        return T{std::forward<Arguments>(arguments)...};
    }
}

template <class T, class = void, class... Arguments> constexpr bool takes_braces = false;
template <class T, class... Arguments>
constexpr bool
    takes_braces<T, std::void_t<decltype(T{std::declval<Arguments>()...})>, Arguments...> = true;

template <class T, class... Arguments>
bool change_in_place(qn_world *world, qn_native_verb_ verb, qn_entity entity,
                     Arguments &&...arguments) {
    if constexpr (!std::is_constructible_v<T, Arguments...> &&
                  !takes_braces<T, void, Arguments...>) {
        static_assert(never<T>, "quoin: the component cannot be made from these arguments");
        return false;
    } else if constexpr (is_plain<T>) {
        return change(world, verb, entity, 0,
                      value_of<T>(construct<T>(std::forward<Arguments>(arguments)...)));
    } else {
        auto build = [&](void *to) {
            ::new (to) T(construct<T>(std::forward<Arguments>(arguments)...));
        };
        return change(world, verb, entity, 0, {&type_of<T>, &build, make_by<decltype(build)>});
    }
}

} // namespace quoin::detail

#endif
