// A world, and all that is done through one.
//
// The rules of quoin.h hold here too. A type becomes a component when it is first used. Members
// that are only declared here are defined in the header of their subject, which tells more of them.
#ifndef QUOIN_CPP_WORLD_HPP
#define QUOIN_CPP_WORLD_HPP

#include "access.hpp"
#include "span.hpp"
#include "text.hpp"

namespace quoin {

class handle;
class module_options;
class observer_options;
class set_options;
class system_options;
template <class Relation> class walk;

// A way into a world that someone else owns: the one that a callback is handed, or one made in C.
// It is a pointer, so pass it by value. It converts to a qn_world *, for the C calls.
class world_ref {
  public:
    constexpr world_ref() noexcept = default;
    constexpr world_ref(qn_world *world) noexcept : world_(world) {
    }
    constexpr operator qn_world *() const noexcept {
        return world_;
    }
    constexpr qn_world *c_ptr() const noexcept {
        return world_;
    }

    // Components.

    // Registers a type now, as C, scripts, files and query texts need before they can name it.
    // `Required` are added with it. Options must come before its first use, or see QN_OPTIONS.
    template <class T, class... Required>
    bool component(component_options options = no_options) const {
        static_assert(sizeof...(Required) <= QN_MAX_REQUIRED,
                      "quoin: a component can require at most 16 others");
        const qn_native_type_ *const required[] = {&detail::type_of<Required>..., nullptr};
        return register_type(detail::type_of<T>, options, required);
    }

    // Converts the live values to the layout that T has now, as after reloading a library.
    template <class T> bool migrate() const {
        return join(detail::this_library) &&
               detail::check(world_, qn_native_migrate_(world_, &detail::type_of<T>));
    }

    // Entities.

    template <class... Given> QN_HOT_ entity spawn(Given &&...values) const {
        if constexpr (!detail::check_values<Given...>()) {
            detail::refuse_values<Given...>();
            return entity();
        } else if constexpr (sizeof...(Given) == 0) {
            return detail::spawn_slowly(world_, nullptr, 0);
        } else if constexpr ((detail::is_small_and_plain<detail::bare<Given>> && ...)) {
            return detail::spawn_plain<detail::bare<Given>...>(world_, values...);
        } else {
            const qn_native_value_ given[] = {detail::value_of<Given>(values)...};
            return detail::spawn_slowly(world_, given, sizeof...(Given));
        }
    }

    // Makes `count` entities with default values, all or none. `handles` may be null.
    template <class... T> bool spawn_many(std::size_t count, entity *handles = nullptr) const {
        static_assert((std::is_default_constructible_v<T> && ...),
                      "quoin: spawn_many needs components that have default constructors");
        const qn_value arrays[] = {{component_id<T>(), detail::type_of<T>.size, nullptr}..., {}};
        return (detail::claim(world_, detail::type_of<T>) && ...) &&
               detail::check(world_,
                             qn_spawn_arrays(world_, count, reinterpret_cast<qn_entity *>(handles),
                                             arrays, sizeof...(T)));
    }

    // Makes room for so many entities in all that have just these components.
    template <class... T> bool reserve(std::size_t count) const {
        const qn_component components[] = {component_id<T>()..., {}};
        return (detail::claim(world_, detail::type_of<T>) && ...) &&
               detail::check(world_, qn_world_reserve_ids(world_, count, components, sizeof...(T)));
    }

    bool despawn(entity who) const {
        return detail::check(world_, qn_despawn(world_, who));
    }
    bool despawn(span<const entity> many) const {
        const qn_entity *handles = reinterpret_cast<const qn_entity *>(many.data());
        return detail::check(world_, qn_despawn_many(world_, handles, many.size()));
    }
    entity clone(entity original) const {
        uint64_t failures = qn_native_event_failures_(world_);
        return detail::checked_entity(world_, qn_clone(world_, original), failures);
    }
    bool alive(entity who) const noexcept {
        return qn_alive(world_, who);
    }
    // Removes all of an entity's components, or despawns every entity.
    bool clear(entity who) const {
        return detail::check(world_, qn_clear(world_, who));
    }
    bool clear() const {
        return detail::check(world_, qn_world_clear(world_));
    }
    // Switches it off or on, with all that is below it.
    bool enable(entity root, bool enabled) const {
        return detail::check(world_, qn_enable(world_, root, enabled));
    }

    bool set_name(entity who, text to) const {
        return set(who, name{to.c_str()});
    }
    // Null if there is none.
    entity lookup(text path, entity parent = entity()) const noexcept {
        return entity(qn_lookup(world_, parent, path.c_str()));
    }
    owned_text path(entity who) const {
        return owned_text::printed(
            [&](char *to, std::size_t size) { return qn_path(world_, who, to, size); });
    }

    // An entity's components.

    // Adds or replaces. Several are set as one change. An rvalue is moved from, and never copied.
    template <class Given, class... More>
    QN_HOT_ bool set(entity who, Given &&value, More &&...more) const {
        using T = detail::bare<Given>;
        if constexpr (!detail::check_values<Given, More...>()) {
            detail::refuse_values<Given, More...>();
            return false;
        } else if constexpr (sizeof...(More) == 0 && detail::is_plain<T>) {
            return detail::set_plain<T>(world_, who, value);
        } else {
            const qn_native_value_ given[] = {detail::value_of<Given>(value),
                                              detail::value_of<More>(more)...};
            return detail::change(world_, QN_NATIVE_SET_, who, 0, given, 1 + sizeof...(More));
        }
    }

    // The same with a value that is made from these arguments, in the world's memory.
    template <class T, class... Arguments>
    bool emplace(entity who, Arguments &&...arguments) const {
        return detail::change_in_place<T>(world_, QN_NATIVE_SET_, who,
                                          std::forward<Arguments>(arguments)...);
    }

    // Adds a default value, unless the entity has one.
    template <class T> bool add(entity who) const {
        static_assert(std::is_default_constructible_v<T>,
                      "quoin: this component has no default constructor; use set or emplace");
        return detail::add_default(world_, who, detail::type_of<T>);
    }

    template <class T> bool remove(entity who) const {
        return detail::remove_value(world_, who, detail::type_of<T>);
    }

    // For a relation: whether it has a link.
    template <class T> bool has(entity who) const {
        return detail::has_value(world_, who, detail::type_of<T>);
    }

    // These fail if the entity lacks the component. The second marks it as changed.
    template <class T> QN_HOT_ const T &get(entity who) const {
        void *value = detail::read_quickly(world_, who, detail::with_data<T>());
        if (!QN_ALMOST_SURE_(value != nullptr)) {
            value = detail::need_slowly(world_, who, detail::type_of<T>, false);
        }
        return *static_cast<const T *>(value);
    }
    template <class T> QN_HOT_ T &get_mut(entity who) const {
        void *value = detail::write_quickly(world_, who, detail::with_data<T>());
        if (!QN_LIKELY(value != nullptr)) {
            value = detail::need_slowly(world_, who, detail::type_of<T>, true);
        }
        return *static_cast<T *>(value);
    }

    // These give null instead, also for a dead entity.
    template <class T> QN_HOT_ const T *try_get(entity who) const {
        void *value = detail::read_quickly(world_, who, detail::with_data<T>());
        if (!QN_ALMOST_SURE_(value != nullptr)) {
            value = detail::find_slowly(world_, who, detail::type_of<T>, false);
        }
        return static_cast<const T *>(value);
    }
    template <class T> QN_HOT_ T *try_get_mut(entity who) const {
        void *value = detail::write_quickly(world_, who, detail::with_data<T>());
        if (!QN_LIKELY(value != nullptr)) {
            value = detail::find_slowly(world_, who, detail::type_of<T>, true);
        }
        return static_cast<T *>(value);
    }

    // A component that is off keeps its value, but is absent to queries; see toggle.h.
    template <class T> bool toggle(entity who, bool on) const {
        qn_native_verb_ verb = on ? QN_NATIVE_SWITCH_ON_ : QN_NATIVE_SWITCH_OFF_;
        return detail::change(world_, verb, who, 0, detail::no_value<T>());
    }
    template <class T> bool is_on(entity who) const {
        return detail::is_known(world_, detail::type_of<T>) &&
               qn_is_on_id(world_, who, component_id<T>());
    }

    // Resources.

    template <class Given> bool set_resource(Given &&value) const {
        return detail::change(world_, QN_NATIVE_SET_RESOURCE_, 0, 0,
                              detail::value_of<Given>(value));
    }
    template <class T, class... Arguments> bool emplace_resource(Arguments &&...arguments) const {
        return detail::change_in_place<T>(world_, QN_NATIVE_SET_RESOURCE_, 0,
                                          std::forward<Arguments>(arguments)...);
    }
    template <class T> bool remove_resource() const {
        return detail::change(world_, QN_NATIVE_REMOVE_RESOURCE_, 0, 0, detail::no_value<T>());
    }
    template <class T> const T &resource() const {
        return *detail::present(world_, try_resource<T>());
    }
    template <class T> T &resource_mut() const {
        return *detail::present(world_, try_resource_mut<T>());
    }
    template <class T> const T *try_resource() const {
        return static_cast<const T *>(detail::read_resource(world_, detail::with_data<T>()));
    }
    template <class T> T *try_resource_mut() const {
        return static_cast<T *>(detail::find_resource(world_, detail::with_data<T>(), true));
    }

    // Relations; see relation.hpp.

    template <class Relation> bool link(entity source, entity target) const;
    template <class Given> bool link(entity source, entity target, Given &&data) const;
    template <class Relation> bool unlink(entity source, entity target) const;
    template <class Relation> bool unlink_all(entity source) const;
    template <class Relation> entity target(entity source) const;
    template <class Relation> const Relation *link_data(entity source, entity target) const;
    template <class Relation> Relation *link_data_mut(entity source, entity target) const;
    template <class Relation> walk<Relation> targets(entity source) const;
    template <class Relation> walk<Relation> sources(entity target) const;
    template <class Relation = child_of> walk<Relation> ancestors(entity start) const;
    template <class Relation = child_of> walk<Relation> descendants(entity start) const;
    template <class Relation> std::size_t source_count(entity target) const;
    template <class Relation> bool set_sources(entity target, span<const entity> list) const;
    template <class Relation, class Less> bool sort_sources(entity target, Less less) const;

    // Loops; see query.hpp.

    template <class... Filters, class Function> bool each(Function &&function) const;
    template <class... Filters, class Function> bool each(text filter, Function &&function) const;

    // Queues the changes that `function()` makes through this world, and then applies them.
    template <class Function> bool deferred(Function &&function) const;

    // Calls `function(world)` with a world that makes changes at once: now, or in its turn.
    template <class Function> bool defer(Function &&function) const;

    // Systems and sets; see system.hpp.

    template <class... Filters, class Function> handle system(text name, Function &&function) const;
    template <class... Filters, class Function>
    handle system(text name, text filter, Function &&function) const;
    template <class... Filters, class Function>
    handle system(text name, const system_options &options, Function &&function) const;
    template <class... Filters, class Function>
    handle system(text name, text filter, const system_options &options, Function &&function) const;
    inline handle system_set(text name) const;
    inline handle system_set(text name, const set_options &options) const;

    // Each runs every system even if one fails, and then throws what that has thrown.
    bool step(double dt) const {
        detail::awaiting callbacks(world_);
        return check_step(qn_step(world_, dt));
    }
    bool run_schedule(text schedule, double dt) const {
        detail::awaiting callbacks(world_);
        return check_step(qn_schedule_run(world_, schedule.c_str(), dt));
    }
    bool run_set(text set, double dt = 0) const {
        detail::awaiting callbacks(world_);
        return check_step(qn_system_set_run(world_, set.c_str(), dt));
    }
    // How far a fixed set or a timer has come towards its next run.
    double fraction(text set) const noexcept {
        return qn_system_set_fraction(world_, set.c_str());
    }
    qn_clock clock() const noexcept {
        return qn_clock_read(world_);
    }
    owned_text explain_schedule(text schedule = text()) const {
        return owned_text::printed([&](char *to, std::size_t size) {
            return detail::checked_length(world_,
                                          qn_schedule_explain(world_, schedule.c_str(), to, size));
        });
    }

    // Observers and events; see observer.hpp.

    template <class T, class... Arguments> handle on_add(Arguments &&...arguments) const;
    template <class T, class... Arguments> handle on_set(Arguments &&...arguments) const;
    template <class T, class... Arguments> handle on_remove(Arguments &&...arguments) const;
    template <class Relation, class... Arguments> handle on_link(Arguments &&...arguments) const;
    template <class Relation, class... Arguments> handle on_unlink(Arguments &&...arguments) const;
    template <class Event, class... Arguments> handle on(Arguments &&...arguments) const;

    template <class Given> bool emit(Given &&event) const {
        return emit(entity(), std::forward<Given>(event));
    }
    template <class Given> bool emit(entity on, Given &&event) const {
        return detail::change(world_, QN_NATIVE_EMIT_, on, 0, detail::value_of<Given>(event));
    }
    // Raises it on the entity, then on its target, and so on up.
    template <class Relation = child_of, class Given> bool bubble(entity on, Given &&event) const {
        const qn_native_value_ given[] = {detail::value_of<Given>(event),
                                          detail::no_value<Relation>()};
        return detail::change(world_, QN_NATIVE_BUBBLE_, on, 0, given, 2);
    }

    // States; see game_state.hpp.

    template <class State> bool add_state() const;
    template <class State> bool set_state(State value) const;
    template <class State> State state() const;
    template <class State> bool tie(entity who, State value) const;

    // Modules; see module.hpp.

    template <class Function> handle module(text name, Function &&define) const;
    template <class Function>
    handle module(text name, const module_options &options, Function &&define) const;
    template <class Given> detail::bare<Given> *own(Given &&thing) const;

    // Failures.

    // Fails the system that is running, as an exception would, but returns. It always gives false.
    bool fail(text message, qn_status status = QN_ERROR_INVALID) const noexcept {
        qn_fail(world_, status, "%s", message.c_str());
        return false;
    }
    const qn_error &last_error() const noexcept {
        return *qn_last_error(world_);
    }

  protected:
    qn_world *world_ = nullptr;

  private:
    bool check_step(qn_status status) const {
        if (status != QN_OK) {
            qn_native_prefer_cause_(world_);
        }
        return detail::check(world_, status);
    }

    bool join(const qn_native_library_ &library) const {
        return detail::check(world_, qn_native_join_(world_, &library));
    }

    QN_OUT_OF_LINE_ bool register_type(const qn_native_type_ &type, unsigned options,
                                       const qn_native_type_ *const *required) const {
        qn_component_desc more{};
        for (std::size_t i = 0; required[i] != nullptr; i++) {
            if (!detail::claim(world_, *required[i])) {
                return false;
            }
            more.required[i] = detail::component_of(*required[i]);
        }
        return join(*type.library) &&
               detail::check(world_, qn_native_register_(world_, &type, options, &more));
    }
};

// A world of its own, which ends with it. It can be moved, and what refers to it stays valid.
class world : public world_ref {
  public:
    QN_HOT_ world() : world(qn_world_desc{}, detail::this_library) {
    }
    QN_HOT_ explicit world(const qn_world_desc &desc) : world(desc, detail::this_library) {
    }
    world(world &&other) noexcept : world_ref(std::exchange(other.world_, nullptr)) {
    }
    world &operator=(world &&other) noexcept {
        world old(std::move(*this));
        world_ = std::exchange(other.world_, nullptr);
        return *this;
    }
    ~world() {
        qn_world_destroy(world_);
    }

  private:
    // There is no world to ask for the failure of making one, so a handler takes it down.
    QN_OUT_OF_LINE_ world(qn_world_desc desc, const qn_native_library_ &home) {
        struct listener {
            qn_error failure;
            qn_error_handler given;
        } heard = {{QN_ERROR_INVALID, "cannot create a world; see standard error"}, desc.on_error};
        if (desc.on_error.report != nullptr) {
            desc.on_error.context = &heard;
            desc.on_error.report = [](const qn_error *failure, void *context) {
                listener &to = *static_cast<listener *>(context);
                to.failure = *failure;
                to.given.report(failure, to.given.context);
            };
        }
        world_ = qn_world_create(&desc);
        if (world_ != nullptr && qn_native_set_home_(world_, &home) != QN_OK) {
            heard.failure = last_error();
            qn_world_destroy(std::exchange(world_, nullptr));
        }
        if (world_ != nullptr && heard.given.report != nullptr) {
            qn_world_set_error_handler(world_, heard.given);
        }
#if QN_EXCEPTIONS_
        if (world_ == nullptr) {
            throw error(heard.failure);
        }
#endif
    }
};

} // namespace quoin

#endif
