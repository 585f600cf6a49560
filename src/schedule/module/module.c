// Defining, replacing, removing and listing modules.
#include "schedule/module/reactions.h"
#include "schedule/roster.h"
#include "world/observer/owned.h"

static bool module_is_present(const qn_module *module) {
    return !module->retired && module->ownership.aside_in == 0;
}

static uint32_t count_modules(const qn_scheduler *scheduler) {
    return scheduler != NULL ? scheduler->modules.count : 0;
}

static qn_module *find_module(const qn_core *core, const char *name) {
    const qn_scheduler *scheduler = core->schedule.scheduler;
    for (uint32_t i = 0; i < count_modules(scheduler); i++) {
        qn_module *module = scheduler->modules.items[i];
        if (module_is_present(module) && strcmp(module->desc.name, name) == 0) {
            return module;
        }
    }
    return NULL;
}

// Null after reporting why.
static qn_module *need_module(const qn_world *world, const char *name) {
    if (qn_need_stepping_thread(world, "use a module") != QN_OK) {
        return NULL;
    }
    name = name != NULL ? name : "";
    qn_module *found = find_module(world->core_, name);
    if (found != NULL) {
        return found;
    }
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
    for (uint32_t i = 0; i < count_modules(scheduler); i++) {
        if (module_is_present(scheduler->modules.items[i])) {
            qn_suggestion_offer(&suggestion, scheduler->modules.items[i]->desc.name);
        }
    }
    qn_error_unknown(qn_error_of(world), "module", &suggestion);
    qn_report(world);
    return NULL;
}

// It only marks, and calls nothing of the program's, which could change the lists meanwhile.
static void sweep_all(qn_scheduler *scheduler, const qn_sweep *sweep) {
    qn_systems_sweep(scheduler, sweep);
    qn_observers_sweep(scheduler->core, sweep);
    qn_holdings_sweep(&scheduler->holdings, sweep);
    for (uint32_t i = 0; i < scheduler->modules.count; i++) {
        qn_module *module = scheduler->modules.items[i];
        if (module->retired) {
            continue;
        }
        qn_sweep_action action = module == sweep->module
                                     ? qn_ownership_remove(&module->ownership, sweep->depth)
                                     : qn_ownership_sweep(&module->ownership, sweep);
        module->retired = action == QN_END_FOR_GOOD;
    }
}

static void tidy_all(qn_scheduler *scheduler) {
    qn_scheduler_tidy(scheduler);
    qn_observers_tidy(scheduler->core);
    qn_holdings_tidy(scheduler->core, &scheduler->holdings, false);
    // A `release` may define or remove modules, so the search begins anew after each.
    uint32_t end = scheduler->modules.count;
    while (end > 0) {
        qn_module *module = scheduler->modules.items[--end];
        if (module->retired) {
            qn_erase(&scheduler->modules, end);
            qn_module_let_go(scheduler->core, module);
            end = scheduler->modules.count;
        }
    }
}

static qn_status check_not_being_defined(const qn_world *world, const qn_module *module) {
    for (const qn_definition *open = world->core_->modules.definition; open != NULL;
         open = open->outer) {
        if (qn_module_is_within(open->module, module)) {
            return qn_fail(world, QN_ERROR_STATE,
                           "cannot replace or remove the module '%s' while '%s' is being defined",
                           module->desc.name, open->module->desc.name);
        }
    }
    return QN_OK;
}

// A module that the program or the module itself defines again stays where it was.
static qn_module *choose_parent(const qn_core *core, const qn_module *old) {
    qn_module *in_charge = qn_module_in_charge(core);
    if (old != NULL && (in_charge == NULL || qn_module_is_within(in_charge, old))) {
        return old->ownership.module;
    }
    return in_charge;
}

static qn_status check_definition(const qn_world *world, const qn_module_desc *desc) {
    const qn_core *core = world->core_;
    if (qn_need_stepping_thread(world, "define a module") != QN_OK ||
        qn_ownership_check(world) != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (core->lifetime.closing) {
        return qn_fail(world, QN_ERROR_STATE, "cannot define a module in a destroyed world");
    }
    if (desc == NULL || desc->name == NULL || desc->name[0] == '\0' || desc->define == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "a module needs a `name` and `define`");
    }
    const qn_module *old = find_module(core, desc->name);
    uint32_t ancestors = 0;
    for (const qn_module *outer = choose_parent(core, old); outer != NULL;
         outer = outer->ownership.module) {
        ancestors++;
    }
    if (QN_MAX(ancestors, qn_definition_depth(core)) >= QN_MAX_MODULE_DEPTH) {
        return qn_fail(world, QN_ERROR_LIMIT, "the module '%s' lies more than %d modules deep",
                       desc->name, QN_MAX_MODULE_DEPTH);
    }
    return check_not_being_defined(world, old);
}

// It has no `release` yet, since a module that fails leaves its context with the caller.
static qn_module *create_module(qn_scheduler *scheduler, const qn_module_desc *desc) {
    const qn_heap *heap = &scheduler->core->store.heap;
    size_t name_size = strlen(desc->name) + 1;
    if (!qn_reserve(heap, &scheduler->modules, (size_t)scheduler->modules.count + 1)) {
        return NULL;
    }
    qn_module *module = qn_heap_zeroed(heap, 1, sizeof *module + name_size);
    if (module == NULL) {
        return NULL;
    }
    module->desc = *desc;
    module->desc.name = memcpy(module + 1, desc->name, name_size);
    module->desc.release = NULL;
    module->contain_reactions = desc->contained ? qn_contain_reactions : NULL;
    module->enabled = true;
    module->holders = 1;
    return module;
}

// Puts it before `old`, or else last.
static void list_module(qn_scheduler *scheduler, qn_module *module, const qn_module *old) {
    qn_module **modules = scheduler->modules.items;
    uint32_t place = scheduler->modules.count++;
    while (old != NULL && modules[place - 1] != old) {
        modules[place] = modules[place - 1];
        place--;
    }
    modules[place] = module;
}

static qn_status run_definition(qn_world *world, qn_definition *definition, qn_module *old) {
    qn_core *core = world->core_;
    qn_scheduler *scheduler = core->schedule.scheduler;
    qn_module *module = definition->module;
    module->ownership = (qn_ownership){.module = qn_module_hold(choose_parent(core, old)),
                                       .added_in = definition->depth};
    list_module(scheduler, module, old);
    core->modules.definition = definition;
    if (old != NULL) {
        sweep_all(scheduler, &(qn_sweep){QN_SWEEP_REMOVE, definition->depth, old});
        qn_observers_tidy(core);
    }
    qn_charge outer = qn_module_take_charge(core, module);
    qn_status status = module->desc.define(world, module->desc.context);
    // What a loop has left queued belongs to this definition.
    status = qn_first_failure(status, qn_world_flush(world));
    core->modules.charge = outer;
    core->modules.definition = definition->outer;
    qn_sweep_kind outcome = status == QN_OK ? QN_SWEEP_COMMIT : QN_SWEEP_UNDO;
    sweep_all(scheduler, &(qn_sweep){outcome, definition->depth, NULL});
    return status;
}

qn_status qn_module_define(qn_world *world, const qn_module_desc *desc) {
    qn_core *core = world->core_;
    qn_world_flush(world);
    qn_status status = check_definition(world, desc);
    if (status != QN_OK) {
        return status;
    }
    qn_scheduler *scheduler = qn_scheduler_make(core);
    if (scheduler == NULL) {
        return qn_fail_memory(world);
    }
    qn_module *old = find_module(core, desc->name);
    qn_old_place place = {.first_system = qn_systems_first_of(scheduler, old)};
    qn_definition definition = {
        .outer = core->modules.definition, .depth = qn_definition_depth(core) + 1, .place = &place};
    if (old == NULL && definition.outer != NULL) {
        definition.place = definition.outer->place;
    }
    if (old == NULL || qn_observers_note_place(core, old, &place)) {
        definition.module = create_module(scheduler, desc);
    }
    status =
        definition.module != NULL ? run_definition(world, &definition, old) : qn_fail_memory(world);
    qn_heap_free(qn_heap_of(world), place.observer_orders.items);
    if (definition.module != NULL && status == QN_OK) {
        definition.module->desc.release = desc->release;
    } else if (definition.module != NULL) {
        // Something of its own may still be running, but its context is the caller's again.
        definition.module->desc.on_failure = NULL;
    }
    tidy_all(scheduler);
    return status;
}

qn_status qn_module_remove(qn_world *world, const char *name) {
    qn_core *core = world->core_;
    const qn_module *module = need_module(world, name);
    if (module == NULL || check_not_being_defined(world, module) != QN_OK) {
        return qn_failure(world);
    }
    sweep_all(core->schedule.scheduler,
              &(qn_sweep){QN_SWEEP_REMOVE, qn_definition_depth(core), module});
    tidy_all(core->schedule.scheduler);
    return QN_OK;
}

qn_status qn_module_enable(qn_world *world, const char *name, bool enabled) {
    qn_module *module = need_module(world, name);
    if (module == NULL) {
        return qn_failure(world);
    }
    module->enabled = enabled;
    if (enabled) {
        module->failed = false;
        // One of its systems may be unable to run, which the next step must find out again.
        qn_scheduler_outdate(world->core_->schedule.scheduler);
    }
    return QN_OK;
}

qn_status qn_module_fail(qn_world *world, const char *name, const char *message) {
    qn_module *module = need_module(world, name);
    if (module == NULL) {
        return qn_failure(world);
    }
    qn_module_note_failure(module, message != NULL ? message : "");
    return QN_OK;
}

qn_status qn_module_call(qn_world *world, const char *name,
                         qn_status (*call)(qn_world *world, void *context), void *context) {
    qn_core *core = world->core_;
    if (qn_need_stepping_thread(world, "use a module") != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (call == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "qn_module_call needs a function to call");
    }
    qn_module *module = name != NULL ? need_module(world, name) : NULL;
    if (name != NULL && module == NULL) {
        return qn_failure(world);
    }
    qn_charge outer = qn_module_take_charge(core, qn_module_hold(module));
    qn_status status = call(world, context);
    core->modules.charge = outer;
    qn_module_let_go(core, module);
    return status;
}

qn_status qn_module_own(qn_world *world, const qn_possession *possession) {
    qn_core *core = world->core_;
    if (qn_need_stepping_thread(world, "use a module") != QN_OK ||
        qn_ownership_check(world) != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (possession == NULL || possession->clean_up == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "what a module owns needs a `clean_up`");
    }
    if (qn_module_in_charge(core) == NULL || core->lifetime.closing) {
        return qn_fail(world, QN_ERROR_STATE, "no module is in charge, so none can own anything");
    }
    return qn_holdings_add(world, &core->schedule.scheduler->holdings, possession);
}

void *qn_module_keep(qn_world *world, const char *key) {
    const qn_core *core = world->core_;
    if (qn_need_stepping_thread(world, "use a module") != QN_OK) {
        return NULL;
    }
    const qn_module *module = qn_module_in_charge(core);
    if (key == NULL || module == NULL || !module_is_present(module)) {
        return NULL;
    }
    return qn_holdings_keep(world, &core->schedule.scheduler->holdings, key);
}

static const char *name_of_module(const qn_module *module) {
    return module != NULL ? module->desc.name : NULL;
}

static bool describe_module(const qn_module *module, qn_module_info *info) {
    if (module == NULL) {
        return false;
    }
    *info = (qn_module_info){.name = module->desc.name,
                             .parent = name_of_module(module->ownership.module),
                             .context = module->desc.context,
                             .enabled = module->enabled,
                             .contained = module->desc.contained,
                             .failure = module->failed ? module->failure : NULL};
    return true;
}

bool qn_module_at(const qn_world *world, size_t index, qn_module_info *info) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    for (uint32_t i = 0; i < count_modules(scheduler); i++) {
        const qn_module *module = scheduler->modules.items[i];
        if (module_is_present(module) && index-- == 0) {
            return describe_module(module, info);
        }
    }
    return false;
}

bool qn_module_find(const qn_world *world, const char *name, qn_module_info *info) {
    return name != NULL && describe_module(find_module(world->core_, name), info);
}

bool qn_module_current(const qn_world *world, qn_module_info *info) {
    return describe_module(qn_module_in_charge(world->core_), info);
}

const char *qn_module_of_system(const qn_world *world, const char *system) {
    const qn_system *found = qn_systems_find(world->core_->schedule.scheduler, system);
    return found != NULL ? name_of_module(found->ownership.module) : NULL;
}

const char *qn_module_of_observer(const qn_world *world, const char *observer) {
    const qn_observer *found = qn_observer_named(world->core_, observer);
    return found != NULL ? name_of_module(found->ownership.module) : NULL;
}
