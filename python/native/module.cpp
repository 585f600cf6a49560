// The module, and a world's life.
#include "arrays.hpp"
#include "bindings.hpp"

#include <cstdlib>

static void *resize_block(void *block, size_t size, void *context) {
    // Arrays may still point into any block of a doomed world.
    if (static_cast<const Core *>(context)->doomed) {
        return nullptr;
    }
    if (size == 0) {
        free(block);
        return nullptr;
    }
    return realloc(block, size);
}

static void create_world(World *world, uint64_t seed, uint32_t max_reactions, nb::dict classes) {
    const auto core = std::make_shared<Core>();
    qn_world_desc desc = {};
    desc.allocator = {resize_block, core.get()};
    desc.on_error.report = [](const qn_error *, void *) {};
    desc.checks = QN_CHECKS_OFF;
    desc.max_reactions = max_reactions;
    desc.seed = seed;
    core->world = qn_world_create(&desc);
    if (core->world == nullptr) {
        throw std::bad_alloc();
    }
    core->classes = std::move(classes);
    new (world) World{core};
}

static void close_world(World &world) {
    if (world.core->depth > 0) {
        raise_error("StateError", "cannot close a world during one of its calls");
    }
    world.core->close();
}

// Systems and classes often lead back to their world.
static int traverse_world(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nb::inst_ready(self)) {
        return 0;
    }
    const Core &core = *nb::inst_ptr<World>(self)->core;
    Py_VISIT(core.classes.ptr());
    for (const std::list<Callback *> *list : {&core.callbacks, &core.released}) {
        for (const Callback *callback : *list) {
            Py_VISIT(callback->function.ptr());
            Py_VISIT(callback->queries.ptr());
        }
    }
    return 0;
}

static int clear_world(PyObject *self) {
    if (nb::inst_ready(self)) {
        nb::inst_ptr<World>(self)->core->drop_python_objects();
    }
    return 0;
}

NB_MODULE(_native, m) {
    if (PyArray_ImportNumPyAPI() < 0) {
        throw nb::python_error();
    }
    nb::set_leak_warnings(false);
    m.attr("version") = QN_VERSION;

    static PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void *>(traverse_world)},
                                  {Py_tp_clear, reinterpret_cast<void *>(clear_world)},
                                  {0, nullptr}};
    nb::class_<World>(m, "World", nb::type_slots(slots)).def("__init__", create_world);
    const nb::class_<Handle> bound(m, "Handle");

    define(m, "close", close_world);
    define(m, "is_closed", [](World &world) { return world.core->world == nullptr; });
    define(m, "is_deferring", [](World &world) {
        const Call call(world, Access::reads);
        return call.core.depth > 1 || !call.core.loops.empty();
    });
    define(m, "stats", [](World &world) {
        const Call call(world, Access::reads);
        const qn_world_stats stats = qn_world_get_stats(call.world());
        return nb::make_tuple(stats.entities, stats.components, stats.tables, stats.links);
    });
    define(m, "release", [](Handle &handle) {
        handle.close();
        if (handle.core->depth == 0 && handle.core->world != nullptr) {
            const Call destroys_it(handle.core, Access::reads);
        }
    });

    bind_bulk(m);
    bind_cluster(m);
    bind_components(m);
    bind_entities(m);
    bind_loops(m);
    bind_models(m);
    bind_queries(m);
    bind_relations(m);
    bind_runs(m);
    bind_spaces(m);
    bind_state(m);
    bind_systems(m);
}
