// Systems and observers: the calls from the library into Python.
#include "bindings.hpp"
#include "loans.hpp"
#include "queries.hpp"
#include "values.hpp"

static void release_callback(void *context) {
    const WithGil gil;
    auto *callback = static_cast<Callback *>(context);
    Core &core = *callback->core;
    core.released.splice(core.released.end(), core.callbacks, callback->place);
}

static Callback *new_callback(Core &core, nb::object function) {
    auto callback = std::make_unique<Callback>();
    callback->core = &core;
    callback->function = std::move(function);
    callback->place = core.callbacks.insert(core.callbacks.end(), callback.get());
    return callback.release();
}

static bool is_interrupt(const std::exception_ptr &exception) {
    try {
        std::rethrow_exception(exception);
    } catch (const nb::python_error &error) {
        return !error.matches(PyExc_Exception);
    } catch (const std::exception &) {
        return false;
    }
}

// Opens the world to calls while `work` runs. Of several exceptions the first is raised, unless a
// later one asks the program to end.
template <typename Work> static void call_back(Core &core, Work work) {
    std::exception_ptr earlier = std::exchange(core.pending, nullptr);
    std::exception_ptr raised;
    // The call that this interrupts may have met a failure already, and has yet to report it.
    const qn_error failure = *qn_last_error(core.world);
    core.busy = false;
    try {
        work();
    } catch (const std::exception &) {
        raised = std::current_exception();
    }
    core.busy = true;
    qn_forget_last_error(core.world);
    if (failure.status != QN_OK) {
        qn_fail(core.world, failure.status, "%s", failure.message);
    }
    const bool keeps_earlier = earlier && !(raised && is_interrupt(raised));
    core.pending = keeps_earlier ? earlier : raised;
}

static bool can_call(const Callback &callback) {
    return callback.core->world != nullptr && !callback.core->doomed &&
           callback.function.is_valid();
}

// Without the memory to copy a column that is still lent out, no row may move. The rest of the
// step is skipped, and each later call that could move one tries again.
static bool end_loans_or_drop_queue(Core &core) {
    try {
        end_loans(core);
        return true;
    } catch (const std::bad_alloc &) {
        core.pending = std::current_exception();
    }
    // A change of state may yet despawn entities in this step, and nothing can hold that off.
    qn_state_info state;
    if (qn_state_at(core.world, 0, &state) || qn_defer_cancel(core.world) != QN_OK) {
        core.doomed = true;
        core.loans.clear();
    }
    return false;
}

static void run_system(qn_iter *it, void *context) {
    const WithGil gil;
    const Callback &callback = *static_cast<Callback *>(context);
    Core &core = *callback.core;
    // After an exception the rest of the step is skipped.
    if (!can_call(callback) || core.pending) {
        return;
    }
    const auto queries = nb::borrow<nb::tuple>(callback.queries);
    for (size_t i = 0; i < queries.size(); i++) {
        Query &query = *nb::inst_ptr<Query>(queries[i]);
        query.of_system = qn_system_query(it, i);
    }
    const double dt = static_cast<float>(core.dt) == it->dt ? core.dt : it->dt;
    const nb::object function = callback.function;

    qn_defer_begin(core.world);
    core.in_system = true;
    call_back(core, [&] { call_python(function, nb::make_tuple(queries, dt)); });
    core.in_system = false;
    for (const nb::handle query : queries) {
        nb::inst_ptr<Query>(query)->of_system = nullptr;
    }
    if (!end_loans_or_drop_queue(core)) {
        return;
    }
    const qn_status status = without_gil([&] { return qn_defer_end(core.world); });
    if (status != QN_OK) {
        qn_fail(it->world, status, "%s", qn_last_error(core.world)->message);
    }
}

// The options that systems and sets share.
template <typename Desc> static void read_place(Desc &desc, Texts &texts, const nb::dict &options) {
    desc.name = texts.of(options["name"]);
    desc.schedule = texts.of(options["schedule"]);
    desc.set = texts.of(options["set"]);
    desc.before = texts.of(options["before"]);
    desc.after = texts.of(options["after"]);
    desc.when = texts.of(options["when"]);
    desc.late = option<bool>(options, "late");
    desc.every = option<double>(options, "every");
    desc.during = texts.of(options["during"]);
    desc.on_enter = texts.of(options["on_enter"]);
    desc.on_exit = texts.of(options["on_exit"]);
}

// The world keeps `record` for as long as it has the set.
static void add_system_set(World &world, nb::object record, const nb::dict &options) {
    const Call call(world, Access::reads);
    Texts texts;
    qn_system_set_desc desc = {};
    read_place(desc, texts, options);
    desc.fixed = option<double>(options, "fixed");
    desc.max_passes = option<uint32_t>(options, "max_passes");
    desc.release = release_callback;
    desc.context = new_callback(call.core, std::move(record));
    const qn_status status = qn_system_set_add(call.world(), &desc);
    if (status != QN_OK) {
        release_callback(desc.context);
    }
    call.check(status);
}

static void add_system(World &world, nb::object function, const nb::tuple &query_texts,
                       const nb::dict &options) {
    const Call call(world, Access::reads);
    if (query_texts.size() > QN_MAX_SYSTEM_QUERIES) {
        raise_error("LimitError", "a system may have at most 16 queries");
    }
    Texts texts;
    qn_system_desc desc = {};
    nb::list queries;
    for (size_t i = 0; i < query_texts.size(); i++) {
        const char *text = texts.of(query_texts[i]);
        if (text == nullptr) {
            raise_error("InvalidError", "a system's query is empty");
        }
        (i == 0 ? desc.query : desc.more_queries[i - 1]) = text;
        Query query;
        query.core = world.core;
        queries.append(nb::cast(std::move(query)));
    }
    read_place(desc, texts, options);
    desc.sort_by = texts.of(options["sort_by"]);
    desc.descending = option<bool>(options, "descending");
    desc.shuffled = option<bool>(options, "shuffled");
    if (texts.of(options["parents_first"]) != nullptr) {
        desc.parents_first = call.component(option<Text>(options, "parents_first")).component;
    }
    desc.exclusive = true;
    desc.run = run_system;
    desc.release = release_callback;

    nb::tuple kept(queries);
    Callback *callback = new_callback(call.core, std::move(function));
    callback->queries = std::move(kept);
    desc.context = callback;
    const qn_status status = qn_system_add(call.world(), &desc);
    if (status != QN_OK) {
        release_callback(callback);
    }
    call.check(status);
}

static void step_world(World &world, double dt, const Text &schedule) {
    const Call call(world, Access::alone);
    const char *name = option_of(schedule);
    call.core.dt = dt;
    const qn_status status = without_gil([&] { return qn_schedule_run(call.world(), name, dt); });
    if (call.core.doomed) {
        call.core.pending = nullptr;
        throw std::bad_alloc();
    }
    call.check(status);
    look_for_lost_writes(call.core);
}

static nb::tuple arguments_of(const std::shared_ptr<Core> &core, const qn_event &event) {
    const Call call(core, Access::reads);
    const qn_type *type = qn_component_get_info(call.world(), event.component)->type;
    const auto read = [&](const void *value) {
        return value != nullptr ? read_value(call, type, value) : nb::none();
    };
    return nb::make_tuple(entity_object(event.entity), entity_object(event.target),
                          read(event.value), read(event.old));
}

static void run_observer(const qn_event *event, void *context) {
    const WithGil gil;
    const Callback &callback = *static_cast<Callback *>(context);
    Core &core = *callback.core;
    if (!can_call(callback) || (core.pending && is_interrupt(core.pending))) {
        return;
    }
    const nb::object function = callback.function;
    core.observers_running++;
    call_back(core, [&] { call_python(function, arguments_of(core.shared_from_this(), *event)); });
    core.observers_running--;
}

static void add_observer(World &world, nb::object function, const nb::dict &options) {
    const Call call(world, Access::reads);
    Texts texts;
    qn_observer_desc desc = {};
    const auto kind = option<int>(options, "kind");
    if (kind < QN_ON_ADD || kind > QN_ON_EMIT) {
        raise_error("InvalidError", "there is no such kind of event");
    }
    desc.on = static_cast<qn_event_kind>(kind);
    desc.name = texts.of(options["name"]);
    desc.component = call.component(option<Text>(options, "component")).component;
    desc.entity = entity_of(options["entity"]);
    desc.wants_old = option<bool>(options, "old");
    desc.callback = run_observer;
    desc.release = release_callback;
    Callback *callback = new_callback(call.core, std::move(function));
    if (desc.on == QN_ON_SET) {
        callback->hears_sets_of = desc.component;
    }
    desc.context = callback;
    const qn_status status = qn_observer_add(call.world(), &desc);
    if (status != QN_OK) {
        release_callback(callback);
    }
    call.check(status);
}

static void emit_event(World &world, nb::handle entity, const Text &name, nb::handle given) {
    const Call call(world, Access::changes);
    const qn_component_info &info = call.component(name);
    const Values payload(call, info.type, 1);
    write_value(call, info.type, payload.at(0), given, info.name);
    call.check(qn_emit_id(call.world(), entity_of(entity), info.component, info.type->size,
                          payload.at(0)));
}

template <qn_status (*remove)(qn_world *, const char *)>
static void remove_named(World &world, const Text &name) {
    const Call call(world, Access::reads);
    call.check(remove(call.world(), chars_of(name)));
}

template <qn_status (*enable)(qn_world *, const char *, bool)>
static void enable_named(World &world, const Text &name, bool on) {
    const Call call(world, Access::reads);
    call.check(enable(call.world(), chars_of(name), on));
}

void bind_systems(nb::module_ &m) {
    define(m, "add_system", add_system);
    define(m, "remove_system", remove_named<qn_system_remove>);
    define(m, "enable_system", enable_named<qn_system_enable>);
    define(m, "bind_system",
           [](World &world, const Text &system, const Text &name, nb::handle value) {
               const Call call(world, Access::reads);
               const char *chosen = chars_of(system);
               bind_parameter(call, name, value, [&](const char *chars, qn_scalar scalar) {
                   return qn_system_bind(call.world(), chosen, chars, scalar);
               });
           });
    define(m, "add_system_set", add_system_set);
    define(m, "add_state", [](World &world, const Text &name, const Text &values) {
        const Call call(world, Access::alone);
        call.check(qn_state_add(call.world(), chars_of(name), option_of(values)));
    });
    define(m, "states", [](World &world) {
        const Call call(world, Access::reads);
        nb::list names;
        qn_state_info info;
        for (size_t i = 0; qn_state_at(call.world(), i, &info); i++) {
            names.append(text_of(info.name));
        }
        return names;
    });
    define(m, "step", step_world);
    define(m, "add_observer", add_observer);
    define(m, "remove_observer", remove_named<qn_observer_remove>);
    define(m, "enable_observer", enable_named<qn_observer_enable>);
    define(m, "emit", emit_event);
    define(m, "callbacks", [](World &world) {
        const Call call(world, Access::reads);
        nb::list functions;
        for (const Callback *callback : call.core.callbacks) {
            if (callback->function.is_valid()) {
                functions.append(callback->function);
            }
        }
        return functions;
    });
    define(m, "systems", [](World &world) {
        const Call call(world, Access::reads);
        nb::list names;
        qn_system_info info;
        for (size_t i = 0; qn_system_at(call.world(), i, &info); i++) {
            names.append(nb::make_tuple(text_of(info.name), info.enabled));
        }
        return names;
    });
    define(m, "explain_schedule", [](World &world, const Text &schedule) {
        const Call call(world, Access::reads);
        const char *name = option_of(schedule);
        nb::str text = written([&](char *to, size_t room) {
            return qn_schedule_explain(call.world(), name, to, room);
        });
        call.check();
        return text;
    });
    define(m, "start_clock", [](World &world) {
        const Call call(world, Access::alone);
        call.check(qn_clock_start(call.world()));
    });
    define(m, "clock", [](World &world) {
        const Call call(world, Access::reads);
        const qn_clock clock = qn_clock_read(call.world());
        return nb::make_tuple(clock.steps, clock.seconds);
    });
}
