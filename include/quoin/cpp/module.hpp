// Modules: named parts of a program, each of which is replaced or removed as a whole; see module.h.
#ifndef QUOIN_CPP_MODULE_HPP
#define QUOIN_CPP_MODULE_HPP

#include "defer.hpp"
#include "handle.hpp"

namespace quoin {

class module_options {
  public:
    // An exception in one of its systems or observers switches it off, and the step does not fail.
    module_options &contained() noexcept {
        desc_.contained = true;
        return *this;
    }

    const qn_module_desc &c_desc() const noexcept {
        return desc_;
    }

  private:
    qn_module_desc desc_{};
};

// Calls `define(world)`, and the module owns the systems, sets, observers and modules that it adds.
// If that throws or returns false, the module of that name stays as it was. The lambda is kept as
// long as the module, so what it captures may serve them.
template <class Function>
handle world_ref::module(text name, const module_options &options, Function &&define) const {
    using Closure = detail::closure<std::decay_t<Function>>;
    handle defined(world_, handle::kind::module, name);
    qn_module_desc desc = options.c_desc();
    desc.name = name.c_str();
    desc.context = new Closure{std::forward<Function>(define)};
    desc.release = Closure::release;
    desc.define = [](qn_world *world, void *context) noexcept {
        qn_status status = qn_native_join_(world, &detail::this_library);
        if (status != QN_OK) {
            return status;
        }
        return detail::call_on(world, static_cast<Closure *>(context)->function);
    };
    detail::pending_context context(desc.context, desc.release);
    detail::awaiting callbacks(world_);
    if (!context.hand_over(world_, qn_module_define(world_, &desc))) {
        return handle();
    }
    return defined;
}

template <class Function> handle world_ref::module(text name, Function &&define) const {
    return module(name, module_options(), std::forward<Function>(define));
}

// Gives an object, such as a query or a scene, to the module in charge, which destroys it as it
// ends. Returns where it now lies.
template <class Given> detail::bare<Given> *world_ref::own(Given &&thing) const {
    using T = detail::bare<Given>;
    T *kept = new T(std::forward<Given>(thing));
    detail::pending_context context(kept, [](void *gone) { delete static_cast<T *>(gone); });
    qn_possession possession = {nullptr, kept,
                                [](qn_world *, void *gone) { delete static_cast<T *>(gone); }};
    return context.hand_over(world_, qn_module_own(world_, &possession)) ? kept : nullptr;
}

} // namespace quoin

#endif
