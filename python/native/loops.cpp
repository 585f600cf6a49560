#include "loops.hpp"

#include "bindings.hpp"

#include <algorithm>

struct Loop {
    // In a callback, changes are queued anyway.
    Loop(const World &world, nb::handle begun_by) {
        const Call call(world, Access::reads);
        if (call.core.depth > 1) {
            return;
        }
        call.core.loops.push_back(this);
        core = world.core;
        thread = core->thread;
        if (PyFrame_Check(begun_by.ptr())) {
            frame = nb::borrow(begun_by);
        }
    }
    Loop(const Loop &) = delete;
    ~Loop() {
        leave();
    }

    // The next call applies the queue.
    std::shared_ptr<Core> leave() {
        if (core != nullptr) {
            core->loops.erase(std::find(core->loops.begin(), core->loops.end(), this));
        }
        return std::move(core);
    }

    std::shared_ptr<Core> core; // null unless it is open
    unsigned long thread = 0;
    nb::object frame; // of the function that began it, if it is to end with that
};

static PyFrameObject *as_frame(const nb::object &object) {
    return reinterpret_cast<PyFrameObject *>(object.ptr());
}

// It must be one of this thread's.
static bool can_go_on(const nb::object &frame) {
    if (nb::steal(PyFrame_GetGenerator(as_frame(frame))).is_valid()) {
        return true;
    }
    nb::object running = nb::borrow(reinterpret_cast<PyObject *>(PyEval_GetFrame()));
    while (running.is_valid() && !running.is(frame)) {
        running = nb::steal(reinterpret_cast<PyObject *>(PyFrame_GetBack(as_frame(running))));
    }
    if (PyErr_Occurred() != nullptr) {
        throw nb::python_error();
    }
    return running.is_valid();
}

void leave_dead_loops(Core &core) {
    // Looking at frames may start the garbage collector, which may take loops off the list.
    const auto &loops = core.loops;
    for (size_t i = loops.size(); i > 0; i = std::min(i - 1, loops.size())) {
        const nb::object frame = loops[i - 1]->frame;
        if (!frame.is_valid() || loops[i - 1]->thread != core.thread || can_go_on(frame)) {
            continue;
        }
        const auto dead = std::find_if(loops.begin(), loops.end(),
                                       [&](const Loop *loop) { return loop->frame.is(frame); });
        if (dead != loops.end()) {
            (*dead)->leave();
        }
    }
}

static void end_loop(Loop &loop) {
    const std::shared_ptr<Core> left = loop.leave();
    if (left != nullptr && left->world != nullptr) {
        const Call applies_the_queue(left, Access::reads);
    }
}

// The frame may hold the iterator that holds the loop. Closing that iterator breaks the cycle.
static int traverse_loop(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    if (nb::inst_ready(self)) {
        Py_VISIT(nb::inst_ptr<Loop>(self)->frame.ptr());
    }
    return 0;
}

void bind_loops(nb::module_ &m) {
    static PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void *>(traverse_loop)},
                                  {0, nullptr}};
    nb::class_<Loop>(m, "Loop", nb::type_slots(slots))
        .def(nb::init<const World &, nb::handle>(), nb::arg(), nb::arg().none())
        .def("end", end_loop)
        .def("abandon", [](Loop &loop) { loop.leave(); });
}
