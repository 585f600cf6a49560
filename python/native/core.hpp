// A world as Python sees it, and the guard that every call into it goes through.
//
// Python code can run at almost any point: in a conversion, a finaliser, a signal handler or
// another thread. So a Call makes the world busy, and any other call is refused until it is over.
// Only a system or an observer opens the world again, for as long as it runs. Destructors never
// touch the world; they leave a note for the next call. All of this is read and written under the
// GIL.
#ifndef QUOIN_PYTHON_CORE_HPP
#define QUOIN_PYTHON_CORE_HPP

#include <nanobind/nanobind.h>

#include <quoin/quoin.h>

extern "C" {
#include "world/binding.h"
}

#include <list>
#include <memory>
#include <string>
#include <vector>

namespace nb = nanobind;

// A name or other text from Python; see chars_of.
using Text = nb::str;

struct Loan;
struct Loop;
struct Callback;

// An object of the library that has a destroy call of its own.
struct Owned {
    void *pointer;
    void (*destroy)(void *pointer);
};

struct Core : std::enable_shared_from_this<Core> {
    qn_world *world = nullptr; // null once it is closed
    nb::object classes;        // a dict of the classes for structs and enums, by name

    unsigned long thread = 0; // that is in a call, while `depth` is not zero
    int depth = 0;            // calls within callbacks within calls
    bool busy = false;
    bool in_system = false;
    int observers_running = 0;
    double dt = 0; // of the step, before it was rounded to a float

    std::vector<Loop *> loops; // that are open, outside callbacks
    bool deferring = false;    // for those loops, from their first change on

    bool is_spread = false; // over a cluster, which must see each use of a value

    // See loans.hpp.
    std::vector<std::shared_ptr<Loan>> loans;
    std::vector<std::weak_ptr<Loan>> detached;
    uint64_t generation = 0; // rises when batches end
    uint64_t scans = 0;      // rises when change marks may be read
    bool doomed = false;     // an array could not be detached, so no memory may be freed or moved

    std::list<Owned> owned;
    std::list<Owned> dropped;
    std::list<Callback *> callbacks;
    std::list<Callback *> released;
    std::exception_ptr pending; // from a callback, until the call that ran it returns

    ~Core();
    void close();
    void drop_python_objects();
};

struct World {
    // Queries share the core, but only this shows its objects to the garbage collector.
    ~World() {
        core->drop_python_objects();
    }
    std::shared_ptr<Core> core;
};

// A Python function that the world holds.
struct Callback {
    Core *core;
    std::list<Callback *>::iterator place;
    nb::object function;
    nb::object queries;              // of a system: a tuple
    qn_component hears_sets_of = {}; // of a set observer
};

// What a call may do, which says what must become of the arrays that are lent out.
enum class Access {
    reads,   // values, but no change marks
    scans,   // reads change marks too, as a query or a search does
    changes, // which are queued in a loop, a system or an observer
    updates, // scans and changes
    alone,   // anything; refused in a loop, a system or an observer
};

class Call {
  public:
    Call(const std::shared_ptr<Core> &entered, Access access);
    Call(const World &world, Access access) : Call(world.core, access) {
    }

    qn_world *world() const {
        return core.world;
    }

    // Each raises what a callback has raised, or else the library's failure.
    void check(qn_status status) const;
    void check() const; // for a call that gives no status
    template <typename T> T *need(T *pointer) const {
        check(pointer != nullptr ? QN_OK : failure());
        return pointer;
    }

    const qn_component_info &component(const Text &name) const;
    qn_status failure() const;

    Core &core;

  private:
    // A member, so that it is undone even if the rest of the constructor raises.
    struct Entry {
        explicit Entry(std::shared_ptr<Core> entered);
        Entry(const Entry &) = delete;
        ~Entry();
        std::shared_ptr<Core> core;
    } entry;
};

// Keeps an object of the library until it or its world is closed, or Python drops it.
class Handle {
  public:
    Handle(std::shared_ptr<Core> owner, void *pointer, void (*destroy)(void *pointer));
    Handle(const Handle &) = delete;
    ~Handle();

    void *get(const char *what) const; // raises if it is closed
    void close();

    // This tells what it holds, while it is open.
    bool is_ended_by(void (*destroy)(void *pointer)) const {
        return place->destroy == destroy;
    }

    std::shared_ptr<Core> core;

  private:
    std::list<Owned>::iterator place;
    bool open = true;
};

[[noreturn]] void sleep_for_ever();

// When Python exits, it ends a daemon thread that asks for the GIL. Before 3.13.8 it did so by
// unwinding the stack, which would abort the process here. Like later versions, this parks the
// thread instead. `work` must be calls of C, which throw nothing.
template <typename Work> void park_if_exiting(Work work) {
    struct Guard {
        ~Guard() {
            if (!returned) {
                sleep_for_ever();
            }
        }
        bool returned = false;
    } guard;
    work();
    guard.returned = true;
}

// Only systems and observers may touch Python meanwhile, which take the GIL for themselves.
template <typename Work> auto without_gil(Work work) {
    PyThreadState *state = PyEval_SaveThread();
    auto result = work();
    park_if_exiting([&] { PyEval_RestoreThread(state); });
    return result;
}

// For calls from the library, which may or may not hold the GIL.
class WithGil {
  public:
    WithGil() {
        park_if_exiting([&] { state = PyGILState_Ensure(); });
    }
    WithGil(const WithGil &) = delete;
    ~WithGil() {
        PyGILState_Release(state);
    }

  private:
    PyGILState_STATE state = {};
};

// Calls a function that is written in Python, and so may hand the GIL to other threads.
nb::object call_python(nb::handle function, const nb::tuple &arguments);

// A member of the module quoin._support, which has all that the native part needs of the package.
nb::object support(const char *name);

// Raises the class of that name in quoin.errors.
[[noreturn]] void raise_error(const char *name, const std::string &message);

// UTF-8 that lasts as the text does. Raises if it has a zero byte.
const char *chars_of(const Text &text);
// The same, but null for the empty text.
const char *option_of(const Text &text);
nb::str text_of(const char *chars);

// Calls a function that writes text as snprintf does.
template <typename Write> nb::str written(Write write) {
    std::string text(write(nullptr, 0), '\0');
    write(text.data(), text.size() + 1);
    return text_of(text.c_str());
}

#endif
