#include "core.hpp"

#include "loans.hpp"
#include "loops.hpp"

#include <cstring>
#include <thread>

void sleep_for_ever() {
    for (;;) {
        std::this_thread::sleep_for(std::chrono::hours(1));
    }
}

nb::object call_python(nb::handle function, const nb::tuple &arguments) {
    PyObject *result = nullptr;
    park_if_exiting([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
    if (result == nullptr) {
        throw nb::python_error();
    }
    return nb::steal(result);
}

nb::object support(const char *name) {
    static PyObject *module = nullptr;
    if (module == nullptr) {
        module = nb::module_::import_("quoin._support").release().ptr();
    }
    return nb::getattr(module, name);
}

void raise_error(const char *name, const std::string &message) {
    nb::object kind = support("errors").attr(name);
    PyErr_SetObject(kind.ptr(), text_of(message.c_str()).ptr());
    throw nb::python_error();
}

const char *chars_of(const Text &text) {
    Py_ssize_t length = 0;
    const char *chars = PyUnicode_AsUTF8AndSize(text.ptr(), &length);
    if (chars == nullptr) {
        throw nb::python_error();
    }
    if (strlen(chars) != static_cast<size_t>(length)) {
        raise_error("InvalidError", std::string("a text has a zero byte after \"") + chars + '"');
    }
    return chars;
}

const char *option_of(const Text &text) {
    const char *chars = chars_of(text);
    return chars[0] == '\0' ? nullptr : chars;
}

nb::str text_of(const char *chars) {
    const auto length = static_cast<Py_ssize_t>(strlen(chars));
    PyObject *text = PyUnicode_DecodeUTF8(chars, length, "surrogateescape");
    if (text == nullptr) {
        throw nb::python_error();
    }
    return nb::steal<nb::str>(text);
}

static void destroy_each(std::list<Owned> &list) {
    for (Owned &owned : list) {
        if (owned.pointer != nullptr) {
            owned.destroy(owned.pointer);
            owned.pointer = nullptr;
        }
    }
}

// Dropping a function runs any Python code, which may come back to the list.
static void delete_released(Core &core) {
    while (!core.released.empty()) {
        Callback *callback = core.released.front();
        core.released.pop_front();
        delete callback;
    }
}

void Core::close() {
    if (world == nullptr) {
        return;
    }
    end_loans_or_doom(*this);
    // Callbacks see that it is closed, and do nothing.
    qn_world *ending = std::exchange(world, nullptr);
    if (deferring) {
        qn_defer_end(ending);
    }
    destroy_each(owned);
    destroy_each(dropped);
    qn_world_destroy(ending);
    delete_released(*this);
}

// Breaks every cycle through the world, for the garbage collector.
void Core::drop_python_objects() {
    std::vector<nb::object> objects;
    for (const std::list<Callback *> *list : {&callbacks, &released}) {
        for (Callback *callback : *list) {
            objects.push_back(std::move(callback->function));
            objects.push_back(std::move(callback->queries));
        }
    }
    objects.push_back(std::move(classes));
}

Core::~Core() {
    nb::error_scope keep_error;
    close();
}

Call::Entry::Entry(std::shared_ptr<Core> entered) : core(std::move(entered)) {
    const unsigned long thread = PyThread_get_thread_ident();
    if (core->depth > 0 && core->thread != thread) {
        raise_error("StateError", "the world is in use by another thread");
    }
    if (core->world == nullptr || core->doomed) {
        raise_error("ClosedError", core->doomed ? "the world is closed, as memory ran out"
                                                : "the world is closed");
    }
    if (core->busy) {
        raise_error("StateError", "the world is in the middle of another call, so a finaliser, a "
                                  "conversion or a signal handler cannot use it");
    }
    core->thread = thread;
    core->depth++;
    core->busy = true;
}

Call::Entry::~Entry() {
    core->depth--;
    core->busy = false;
}

static void need_rest(const Core &core) {
    if (core.observers_running > 0) {
        raise_error("StateError", "this call cannot be made in an observer");
    }
    if (core.in_system) {
        raise_error("StateError", "this call cannot be made in a system");
    }
    if (!core.loops.empty()) {
        raise_error("StateError", "this call cannot be made in a loop over a query, or in `defer`; "
                                  "finish the loop or close its iterator first");
    }
}

Call::Call(const std::shared_ptr<Core> &entered, Access access) : core(*entered), entry(entered) {
    // The call that an observer interrupts may still be using these.
    if (core.observers_running == 0) {
        destroy_each(core.dropped);
        core.dropped.clear();
    }
    delete_released(core);
    leave_dead_loops(core);

    const bool in_callback = core.depth > 1;
    const bool in_loop = !in_callback && !core.loops.empty();
    if (core.deferring && !in_callback && !in_loop) {
        end_loans(core);
        core.deferring = false;
        check(without_gil([&] { return qn_defer_end(core.world); }));
    }

    if (access == Access::alone) {
        need_rest(core);
    }
    if (access != Access::reads && !in_callback && !in_loop) {
        end_loans(core);
    } else if (access == Access::scans || access == Access::updates) {
        mark_loans(core);
        core.scans++;
    }
    const bool changes = access == Access::changes || access == Access::updates;
    if (changes && in_loop && !core.deferring) {
        qn_defer_begin(core.world);
        core.deferring = true;
    }
    qn_forget_last_error(core.world);
}

qn_status Call::failure() const {
    const qn_status status = qn_last_error(core.world)->status;
    return status == QN_OK ? QN_ERROR_INVALID : status;
}

static const char *class_of(qn_status status) {
    switch (status) {
    case QN_ERROR_MEMORY:
        return "OutOfMemoryError";
    case QN_ERROR_DEAD:
        return "DeadEntityError";
    case QN_ERROR_NOT_FOUND:
        return "NotFoundError";
    case QN_ERROR_CONFLICT:
        return "ConflictError";
    case QN_ERROR_CYCLE:
        return "CycleError";
    case QN_ERROR_LIMIT:
        return "LimitError";
    case QN_ERROR_STATE:
        return "StateError";
    case QN_ERROR_IO:
        return "FileError";
    default:
        return "InvalidError";
    }
}

void Call::check(qn_status status) const {
    if (core.pending) {
        std::rethrow_exception(std::exchange(core.pending, nullptr));
    }
    if (status != QN_OK) {
        const std::string message = qn_last_error(core.world)->message;
        qn_forget_last_error(core.world);
        raise_error(class_of(status), message);
    }
}

void Call::check() const {
    check(qn_last_error(core.world)->status);
}

const qn_component_info &Call::component(const Text &name) const {
    const char *chars = chars_of(name);
    const qn_component_info *info = qn_component_find(core.world, chars, strlen(chars));
    if (info == nullptr) {
        raise_error("NotFoundError", qn_last_error(core.world)->message);
    }
    return *info;
}

Handle::Handle(std::shared_ptr<Core> owner, void *pointer, void (*destroy)(void *pointer))
    : core(std::move(owner)), place(core->owned.insert(core->owned.end(), {pointer, destroy})) {
}

Handle::~Handle() {
    close();
}

void *Handle::get(const char *what) const {
    if (!open) {
        raise_error("ClosedError", std::string("the ") + what + " is closed");
    }
    return place->pointer;
}

void Handle::close() {
    if (open) {
        core->dropped.splice(core->dropped.end(), core->owned, place);
        open = false;
    }
}
