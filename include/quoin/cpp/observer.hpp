// Observers: world.on_add<T>(lambda), or with observer_options before the lambda. It may take, in
// any order:
//
//     quoin::entity       the entity; of a link, its source
//     const T &           the value, the link's data or the event
//     quoin::previous<T>  in on_set, the value before, or null if the set added it
//     quoin::event        the rest of what is known
//     quoin::world_ref    the world, which queues changes until the call that raised it ends
//
// An exception is thrown again from that call, whose own change stands.
#ifndef QUOIN_CPP_OBSERVER_HPP
#define QUOIN_CPP_OBSERVER_HPP

#include "callback.hpp"
#include "handle.hpp"

namespace quoin {

class observer_options {
  public:
    // One of the same name is replaced. It borrows the text.
    observer_options &name(text to) noexcept {
        desc_.name = to.c_str();
        return *this;
    }
    // Only events on this entity, with which the observer ends.
    observer_options &only(entity who) noexcept {
        desc_.entity = who;
        return *this;
    }

    const qn_observer_desc &c_desc() const noexcept {
        return desc_;
    }

  private:
    qn_observer_desc desc_{};
};

template <class T> struct previous : detail::pointer_to<const T> {
    using detail::pointer_to<const T>::pointer_to;
};

// It lasts until the observer returns.
class event {
  public:
    explicit event(const qn_event &raised) noexcept : raised_(&raised) {
    }

    // Of a link; of an event that bubbles, the entity where it began.
    entity target() const noexcept {
        return entity(raised_->target);
    }
    // An event that bubbles goes no further up.
    bool stop() const {
        return detail::check(raised_->world, qn_stop_event(raised_->world));
    }

  private:
    const qn_event *raised_;
};

namespace detail {

template <class Parameter>
constexpr bool is_only_read =
    !std::is_reference_v<Parameter> || std::is_same_v<Parameter, const bare<Parameter> &>;

template <class T, class Parameter>
constexpr bool is_event_parameter =
    is_only_read<Parameter> &&count_of<bare<Parameter>, T, entity, previous<T>, event, world_ref> >
    0;

template <class T, class Parameter> decltype(auto) event_argument(const qn_event &raised) noexcept {
    using Wanted = bare<Parameter>;
    if constexpr (std::is_same_v<Wanted, entity>) {
        return entity(raised.entity);
    } else if constexpr (std::is_same_v<Wanted, world_ref>) {
        return world_ref(raised.world);
    } else if constexpr (std::is_same_v<Wanted, event>) {
        return event(raised);
    } else if constexpr (std::is_same_v<Wanted, previous<T>>) {
        return previous<T>(static_cast<const T *>(raised.old));
    } else if constexpr (type_of<T>.size == 0) {
        return T();
    } else {
        return *static_cast<const T *>(raised.value);
    }
}

template <class Function, class T, class... Parameters> struct observer_closure {
    Function function;
    qn_world *root;

    static void call(const qn_event *raised, void *context) noexcept {
        Function &function = static_cast<observer_closure *>(context)->function;
#if QN_EXCEPTIONS_
        try {
            function(event_argument<T, Parameters>(*raised)...);
        } catch (...) {
            caught exception;
            qn_native_fail_event_(raised->world, exception.status, exception.message,
                                  exception.cause);
        }
#else
        (void)raised;
        function(event_argument<T, Parameters>(*raised)...);
#endif
    }

    static void release(void *context) noexcept {
        observer_closure *gone = static_cast<observer_closure *>(context);
        qn_native_drop_causes_(gone->root);
        delete gone;
    }
};

QN_OUT_OF_LINE_ inline handle add_observer(qn_world *world, const qn_native_type_ &type,
                                           qn_observer_desc desc) {
    pending_context context(desc.context, desc.release);
    bool of_links = desc.on == QN_ON_LINK || desc.on == QN_ON_UNLINK;
    if (!check(world, qn_native_join_(world, type.library)) ||
        !claim(world, type, of_links ? relation : no_options)) {
        return handle();
    }
    // Only by a name can it be removed.
    char made_up[QN_NATIVE_NAME_SIZE_];
    if (desc.name == nullptr) {
        if (!check(world, qn_native_name_observer_(world, made_up))) {
            return handle();
        }
        desc.name = made_up;
    }
    desc.component = component_of(type);
    handle added(world, handle::kind::observer, desc.name);
    if (!context.hand_over(world, qn_observer_add(world, &desc))) {
        return handle();
    }
    return added;
}

template <class T, qn_event_kind kind, class Function, class... Parameters>
handle observe_with(qn_world *world, qn_observer_desc desc, Function &&function,
                    list<Parameters...>) {
    constexpr bool wants_old = count_of < previous<T>, bare<Parameters>... >> 0;
    if constexpr (!(is_event_parameter<T, Parameters> && ...)) {
        static_assert(never<Function>,
                      "quoin: an observer of T takes const T &, quoin::entity, quoin::previous<T>, "
                      "quoin::event or quoin::world_ref; it changes things through that world");
        return handle();
    } else {
        static_assert(!wants_old || kind == QN_ON_SET, "quoin: only on_set has a previous value");
        using Closure = observer_closure<std::decay_t<Function>, T, Parameters...>;
        desc.on = kind;
        desc.wants_old = wants_old;
        desc.callback = Closure::call;
        desc.release = Closure::release;
        desc.context = new Closure{std::forward<Function>(function), qn_native_root_(world)};
        return add_observer(world, type_of<T>, desc);
    }
}

template <class T, qn_event_kind, class Function>
handle observe_with(qn_world *, qn_observer_desc, Function &&, unreadable) {
    refuse_function<Function>();
    return handle();
}

template <class T, qn_event_kind kind, class Function>
handle observe(qn_world *world, const observer_options &options, Function &&function) {
    return observe_with<T, kind>(world, options.c_desc(), std::forward<Function>(function),
                                 parameters_of<Function>());
}

template <class T, qn_event_kind kind, class Function>
handle observe(qn_world *world, Function &&function) {
    return observe<T, kind>(world, observer_options(), std::forward<Function>(function));
}

} // namespace detail

template <class T, class... Arguments> handle world_ref::on_add(Arguments &&...arguments) const {
    return detail::observe<T, QN_ON_ADD>(world_, std::forward<Arguments>(arguments)...);
}

template <class T, class... Arguments> handle world_ref::on_set(Arguments &&...arguments) const {
    return detail::observe<T, QN_ON_SET>(world_, std::forward<Arguments>(arguments)...);
}

template <class T, class... Arguments> handle world_ref::on_remove(Arguments &&...arguments) const {
    return detail::observe<T, QN_ON_REMOVE>(world_, std::forward<Arguments>(arguments)...);
}

template <class Relation, class... Arguments>
handle world_ref::on_link(Arguments &&...arguments) const {
    return detail::observe<Relation, QN_ON_LINK>(world_, std::forward<Arguments>(arguments)...);
}

template <class Relation, class... Arguments>
handle world_ref::on_unlink(Arguments &&...arguments) const {
    return detail::observe<Relation, QN_ON_UNLINK>(world_, std::forward<Arguments>(arguments)...);
}

// Hears what `emit` and `bubble` raise.
template <class Event, class... Arguments> handle world_ref::on(Arguments &&...arguments) const {
    return detail::observe<Event, QN_ON_EMIT>(world_, std::forward<Arguments>(arguments)...);
}

} // namespace quoin

#endif
