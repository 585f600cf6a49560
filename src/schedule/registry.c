// The world's systems and sets by name: adding, replacing, removing and switching them.
#include "schedule/registry.h"
#include "schedule/order/membership.h"
#include "schedule/order/sequence.h"
#include "schedule/roster.h"
#include "schedule/state/states.h"

const qn_system_desc *qn_system_find(const qn_world *world, const char *name) {
    const qn_system *system = qn_systems_find(world->core_->schedule.scheduler, name);
    return system != NULL ? &system->desc : NULL;
}

static qn_system *need_system(const qn_world *world, const char *name) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    if (qn_need_stepping_thread(world, "change a system") != QN_OK) {
        return NULL;
    }
    qn_system *found = qn_systems_find(scheduler, name);
    if (found == NULL) {
        qn_systems_unknown(scheduler, qn_error_of(world), name, false);
        qn_report(world);
    }
    return found;
}

// The system that a new one goes before, or null if it goes last.
static const qn_system *choose_successor(const qn_core *core, const qn_system *namesake) {
    if (namesake != NULL || core->modules.definition == NULL) {
        return namesake;
    }
    return core->modules.definition->place->first_system;
}

// Checks the schedule as it would be with a system that has been listed, and without its namesake.
static qn_status check_listed(qn_world *world, qn_system *system, qn_system *namesake) {
    if (namesake != NULL) {
        namesake->retired = true;
    }
    qn_systems_link(world->core_->schedule.scheduler, system);
    qn_status status = system->is_set ? qn_membership_check_members(world, system) : QN_OK;
    if (status == QN_OK) {
        status = qn_system_check_order(world, system);
    }
    if (namesake != NULL) {
        namesake->retired = false;
    }
    return status;
}

// Puts the system into the list, in its namesake's place, unless that makes a cycle.
static qn_status install(qn_world *world, qn_scheduler *scheduler, qn_system *system) {
    if (!qn_systems_reserve(scheduler, system)) {
        return qn_fail_memory(world);
    }
    qn_system *old = qn_systems_find(scheduler, system->desc.name);
    qn_systems_insert(scheduler, system, choose_successor(world->core_, old));
    qn_status status = check_listed(world, system, old);
    if (status != QN_OK) {
        qn_systems_take_out(scheduler, system);
        qn_systems_link(scheduler, system);
        return status;
    }
    if (old != NULL) {
        qn_systems_remove(scheduler, old);
    }
    system->ownership = qn_ownership_claim(world->core_);
    system->guarded |= system->ownership.module != NULL;
    system->schedule->ordered = false;
    world->core_->schedule.wants_clock |= system->period > 0;
    return QN_OK;
}

// The schedule is made if it is new, and kept only if the system is.
static qn_status install_in_schedule(qn_world *world, qn_system *system, const char *schedule) {
    qn_scheduler *scheduler = world->core_->schedule.scheduler;
    qn_schedule *known = qn_scheduler_find(scheduler, schedule);
    system->schedule = known != NULL ? known : qn_schedule_create(qn_heap_of(world), schedule);
    if (system->schedule == NULL) {
        return qn_fail_memory(world);
    }
    qn_status status = install(world, scheduler, system);
    if (known == NULL && status != QN_OK) {
        qn_heap_free(qn_heap_of(world), system->schedule);
    } else if (known == NULL) {
        system->schedule->next = scheduler->schedules.next;
        scheduler->schedules.next = system->schedule;
    }
    return status;
}

static qn_status add_system_or_set(qn_world *world, const qn_system_desc *desc,
                                   const qn_system_lists *lists, const qn_system_set_desc *set) {
    if (qn_need_stepping_thread(world, set != NULL ? "add a set" : "add a system") != QN_OK ||
        qn_ownership_check(world) != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_scheduler *scheduler = qn_scheduler_make(world->core_);
    if (scheduler == NULL) {
        return qn_fail_memory(world);
    }
    qn_system *system = qn_system_create(world, desc, lists, set);
    if (system == NULL) {
        return qn_failure(world);
    }
    const char *schedule = desc->schedule;
    if (qn_states_read_list(world, system, QN_DURING, desc->during) != QN_OK ||
        qn_states_read_list(world, system, QN_ON_ENTER, desc->on_enter) != QN_OK ||
        qn_states_read_list(world, system, QN_ON_EXIT, desc->on_exit) != QN_OK ||
        qn_membership_check(world, system, &schedule) != QN_OK ||
        install_in_schedule(world, system, schedule) != QN_OK) {
        qn_system_destroy(world->core_, system);
        return qn_failure(world);
    }
    // Only now, since a system that is refused leaves its context with the caller.
    system->desc.release = desc->release;
    qn_scheduler_tidy(scheduler);
    return QN_OK;
}

qn_status qn_system_add(qn_world *world, const qn_system_desc *desc) {
    return add_system_or_set(world, desc, &(qn_system_lists){0}, NULL);
}

qn_status qn_system_add_listed(qn_world *world, const qn_system_desc *desc,
                               const qn_system_lists *lists) {
    return add_system_or_set(world, desc, lists, NULL);
}

qn_status qn_system_set_add(qn_world *world, const qn_system_set_desc *desc) {
    return qn_system_set_add_listed(world, desc, NULL);
}

qn_status qn_system_set_add_listed(qn_world *world, const qn_system_set_desc *desc,
                                   const qn_query_lists *when) {
    const qn_system_set_desc nameless = {0};
    desc = desc != NULL ? desc : &nameless;
    const qn_system_desc shared = {.name = desc->name,
                                   .schedule = desc->schedule,
                                   .set = desc->set,
                                   .before = desc->before,
                                   .after = desc->after,
                                   .when = desc->when,
                                   .late = desc->late,
                                   .during = desc->during,
                                   .on_enter = desc->on_enter,
                                   .on_exit = desc->on_exit,
                                   .every = desc->every,
                                   .context = desc->context,
                                   .release = desc->release};
    return add_system_or_set(world, &shared, &(qn_system_lists){.when = when}, desc);
}

qn_status qn_system_remove(qn_world *world, const char *name) {
    qn_system *system = need_system(world, name);
    if (system == NULL) {
        return qn_failure(world);
    }
    qn_systems_remove(world->core_->schedule.scheduler, system);
    qn_scheduler_tidy(world->core_->schedule.scheduler);
    return QN_OK;
}

qn_status qn_system_enable(qn_world *world, const char *name, bool enabled) {
    qn_system *system = need_system(world, name);
    if (system == NULL) {
        return qn_failure(world);
    }
    system->enabled = enabled;
    system->guarded |= !enabled;
    system->schedule->has_broken_system |= system->cannot_run;
    return QN_OK;
}

qn_status qn_system_bind(qn_world *world, const char *system_name, const char *name,
                         qn_scalar value) {
    const qn_system *system = need_system(world, system_name);
    if (system == NULL) {
        return qn_failure(world);
    }
    if (name == NULL) {
        name = "";
    } else if (name[0] == '$') {
        name++;
    }
    bool found = false;
    for (size_t i = 0; i <= QN_WHEN; i++) {
        qn_query *query = system->matchers[i] == NULL ? NULL : &system->matchers[i]->handle;
        for (size_t j = 0; qn_query_parameter(query, j) != NULL; j++) {
            bool its = strcmp(qn_query_parameter(query, j), name) == 0;
            if (its && qn_query_bind(query, name, value) != QN_OK) {
                return qn_failure(world);
            }
            found |= its;
        }
    }
    if (!found) {
        return qn_fail(world, QN_ERROR_NOT_FOUND, "the system '%s' has no parameter $%s",
                       system->desc.name, name);
    }
    return QN_OK;
}

qn_status qn_world_set_timing(qn_world *world, bool on) {
    if (qn_need_stepping_thread(world, "switch timing") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_scheduler *scheduler = qn_scheduler_make(world->core_);
    if (scheduler == NULL) {
        return qn_fail_memory(world);
    }
    scheduler->timing = on;
    return QN_OK;
}
