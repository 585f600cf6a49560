// Systems and sets. A lambda's parameters are its system's query; parameters.hpp lists them.
//
// It is called for each match, or with spans for each batch. One that asks for no entity, component
// or filter is called once. An exception ends its run and fails the step, and `step` throws it
// again. What the system had written or queued until then stands.
#ifndef QUOIN_CPP_SYSTEM_HPP
#define QUOIN_CPP_SYSTEM_HPP

#include "handle.hpp"
#include "query.hpp"
#include "schedule_options.hpp"

namespace quoin {

namespace detail {

template <class Closure, class Columns> void run_system(qn_iter *it, void *context) noexcept {
#if QN_EXCEPTIONS_
    try {
        Columns::call(static_cast<Closure *>(context)->function, it);
    } catch (...) {
        fail_with_caught(it->world, it->part);
        qn_iter_end(it);
    }
#else
    Columns::call(static_cast<Closure *>(context)->function, it);
#endif
}

struct system_code {
    const qn_native_term_ *const *terms;
    void (*batch)(qn_iter *it, void *context);
    void *context;
    void (*release)(void *context);
    const qn_native_library_ *library;
};

// `options` may be null.
QN_OUT_OF_LINE_ inline handle add_system(qn_world *world, text name, text filter,
                                         const system_options *options, const system_code &code) {
    pending_context context(code.context, code.release);
    system_options::written made{};
    if (!check(world, qn_native_join_(world, code.library)) ||
        (options != nullptr && !options->write(world, made))) {
        return handle();
    }
    made.desc.name = name.c_str();
    made.desc.query = filter.c_str();
    made.desc.batch = code.batch;
    made.desc.context = code.context;
    made.desc.release = code.release;
    handle added(world, handle::kind::system, name);
    if (!context.hand_over(world, qn_native_system_add_(world, code.terms, &made.desc))) {
        return handle();
    }
    return added;
}

template <class... Filters, class Function>
QN_HOT_ handle make_system(qn_world *world, text name, text filter, const system_options *options,
                           Function &&function) {
    using Columns = columns_of<Function>;
    if constexpr (Columns::template suits<caller::system>) {
        using Closure = closure<std::decay_t<Function>>;
        return add_system(world, name, filter, options,
                          {Columns::template terms<Filters...>(), run_system<Closure, Columns>,
                           new Closure{std::forward<Function>(function)}, Closure::release,
                           &this_library});
    } else {
        Columns::template refuse<caller::system>();
        return handle();
    }
}

} // namespace detail

// Adds a system, or replaces the one of that name. The world keeps the lambda until that is gone.
template <class... Filters, class Function>
QN_HOT_ handle world_ref::system(text name, Function &&function) const {
    return detail::make_system<Filters...>(world_, name, text(), nullptr,
                                           std::forward<Function>(function));
}

template <class... Filters, class Function>
QN_HOT_ handle world_ref::system(text name, text filter, Function &&function) const {
    return detail::make_system<Filters...>(world_, name, filter, nullptr,
                                           std::forward<Function>(function));
}

template <class... Filters, class Function>
QN_HOT_ handle world_ref::system(text name, const system_options &options,
                                 Function &&function) const {
    return detail::make_system<Filters...>(world_, name, text(), &options,
                                           std::forward<Function>(function));
}

template <class... Filters, class Function>
QN_HOT_ handle world_ref::system(text name, text filter, const system_options &options,
                                 Function &&function) const {
    return detail::make_system<Filters...>(world_, name, filter, &options,
                                           std::forward<Function>(function));
}

// Adds a set, or replaces the one of that name; see system_set.h.
inline handle world_ref::system_set(text name, const set_options &options) const {
    set_options::written made{};
    if (!options.write(world_, made)) {
        return handle();
    }
    made.desc.name = name.c_str();
    if (!detail::check(world_, qn_system_set_add(world_, &made.desc))) {
        return handle();
    }
    return handle(world_, handle::kind::system, name);
}

inline handle world_ref::system_set(text name) const {
    return system_set(name, set_options());
}

} // namespace quoin

#endif
