// The world's systems by name: adding, replacing, removing and listing them.
#include "schedule/registry.h"
#include "schedule/order.h"
#include "schedule/roster.h"

// A world has no scheduler until it needs one.
static uint32_t count_systems(const qn_scheduler *scheduler) {
    return scheduler == NULL ? 0 : scheduler->systems.count;
}

const qn_system_desc *qn_system_find(const qn_world *world, const char *name) {
    const qn_system *system = qn_systems_find(world->core_->schedule.scheduler, name);
    return system != NULL ? &system->desc : NULL;
}

static qn_system *need_system(const qn_world *world, const char *name) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    if (qn_need_stepping_thread(world, "change a system") != QN_OK) {
        return NULL;
    }
    name = name == NULL ? "" : name;
    qn_system *found = qn_systems_find(scheduler, name);
    if (found != NULL) {
        return found;
    }
    qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
    for (uint32_t i = 0; i < count_systems(scheduler); i++) {
        if (qn_system_is_present(scheduler->systems.items[i])) {
            qn_suggestion_offer(&suggestion, scheduler->systems.items[i]->desc.name);
        }
    }
    qn_error_unknown(qn_error_of(world), "system", &suggestion);
    qn_report(world);
    return NULL;
}

// The system that a new one goes before, or null if it goes last.
static const qn_system *choose_successor(const qn_core *core, const qn_system *namesake) {
    if (namesake != NULL || core->modules.definition == NULL) {
        return namesake;
    }
    return core->modules.definition->place->first_system;
}

// Puts the system into the list, in its namesake's place, unless that makes a cycle.
static qn_status install(qn_world *world, qn_scheduler *scheduler, qn_system *system) {
    if (!qn_systems_reserve(scheduler)) {
        return qn_fail_memory(world);
    }
    qn_system *old = qn_systems_find(scheduler, system->desc.name);
    qn_systems_insert(scheduler, system, choose_successor(world->core_, old));
    // The order is checked as it would be, without the old one.
    if (old != NULL) {
        old->retired = true;
    }
    qn_status status = qn_system_check_order(world, system);
    if (old != NULL) {
        old->retired = false;
    }
    if (status != QN_OK) {
        qn_systems_take_out(scheduler, system);
        return status;
    }
    if (old != NULL) {
        qn_systems_remove(scheduler, old);
    }
    system->ownership = qn_ownership_claim(world->core_);
    system->guarded |= system->ownership.module != NULL;
    system->schedule->ordered = false;
    return QN_OK;
}

qn_status qn_system_add(qn_world *world, const qn_system_desc *desc) {
    return qn_system_add_listed(world, desc, &(qn_system_lists){0});
}

qn_status qn_system_add_listed(qn_world *world, const qn_system_desc *desc,
                               const qn_system_lists *lists) {
    const qn_heap *heap = qn_heap_of(world);
    if (qn_need_stepping_thread(world, "add a system") != QN_OK ||
        qn_ownership_check(world) != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_scheduler *scheduler = qn_scheduler_make(world->core_);
    if (scheduler == NULL) {
        return qn_fail_memory(world);
    }
    qn_system *system = qn_system_create(world, desc, lists);
    if (system == NULL) {
        return qn_failure(world);
    }
    qn_schedule *known = qn_scheduler_find(scheduler, desc->schedule);
    system->schedule = known != NULL ? known : qn_schedule_create(heap, desc->schedule);
    qn_status status =
        system->schedule == NULL ? qn_fail_memory(world) : install(world, scheduler, system);
    if (status != QN_OK) {
        if (known == NULL) {
            qn_heap_free(heap, system->schedule);
        }
        qn_system_destroy(world->core_, system);
        return status;
    }
    if (known == NULL) {
        system->schedule->next = scheduler->schedules.next;
        scheduler->schedules.next = system->schedule;
    }
    // Only now, since a system that is refused leaves its context with the caller.
    system->desc.release = desc->release;
    qn_scheduler_tidy(scheduler);
    return QN_OK;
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

bool qn_system_at(const qn_world *world, size_t index, qn_system_info *info) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    for (uint32_t i = 0; i < count_systems(scheduler); i++) {
        const qn_system *system = scheduler->systems.items[i];
        if (qn_system_is_present(system) && index-- == 0) {
            *info = qn_system_describe(system);
            return true;
        }
    }
    return false;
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
