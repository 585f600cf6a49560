#include "schedule/order/membership.h"

#include "schedule/roster.h"

static const char *schedule_label(const char *name) {
    return name != NULL && name[0] != '\0' ? name : "(default)";
}

// Null after reporting why.
static const qn_system *need_outer_set(const qn_world *world, const qn_system *system) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    const qn_system *set = qn_systems_find(scheduler, system->desc.set);
    if (set != NULL && set->is_set) {
        return set;
    }
    qn_error error;
    qn_systems_unknown(scheduler, &error, system->desc.set, true);
    qn_fail(world, error.status, "in `set` of the %s '%s': %s", qn_system_noun(system),
            system->desc.name, error.message);
    return NULL;
}

// It goes by names, since a set that is missing now may be the very one that is being added.
static qn_status check_nesting(const qn_world *world, const qn_system *set) {
    char text[QN_MAX_ERROR_TEXT];
    qn_writer writer = qn_writer_make(text, sizeof text);
    qn_write_format(&writer, "'%s'", set->desc.name);
    for (const qn_system *inner = set; inner != NULL && inner->desc.set != NULL;
         inner = qn_systems_find_set(world->core_->schedule.scheduler, inner->desc.set)) {
        qn_write_format(&writer, " in '%s'", inner->desc.set);
        if (strcmp(inner->desc.set, set->desc.name) == 0) {
            return qn_fail(world, QN_ERROR_CYCLE, "the sets go round in a cycle: %s", text);
        }
    }
    return QN_OK;
}

qn_status qn_membership_check(const qn_world *world, const qn_system *system,
                              const char **schedule) {
    const qn_system *namesake =
        qn_systems_find(world->core_->schedule.scheduler, system->desc.name);
    if (namesake != NULL && namesake->is_set != system->is_set) {
        return qn_fail(world, QN_ERROR_CONFLICT, "cannot add the %s '%s': a %s has that name",
                       qn_system_noun(system), system->desc.name, qn_system_noun(namesake));
    }
    if (system->desc.on_enter != NULL || system->desc.on_exit != NULL) {
        *schedule = QN_TRANSITIONS;
        return QN_OK;
    }
    if (system->desc.set == NULL) {
        if (*schedule != NULL && strcmp(*schedule, QN_TRANSITIONS) == 0) {
            return qn_fail(world, QN_ERROR_INVALID, "the %s '%s' needs `on_enter` or `on_exit`",
                           qn_system_noun(system), system->desc.name);
        }
        return QN_OK;
    }
    if (system->is_set && check_nesting(world, system) != QN_OK) {
        return QN_ERROR_CYCLE;
    }
    const qn_system *set = need_outer_set(world, system);
    if (set == NULL) {
        return qn_failure(world);
    }
    if (*schedule != NULL &&
        qn_scheduler_find(world->core_->schedule.scheduler, *schedule) != set->schedule) {
        return qn_fail(world, QN_ERROR_CONFLICT,
                       "the %s '%s' names the schedule '%s', but its set '%s' is in '%s'",
                       qn_system_noun(system), system->desc.name, schedule_label(*schedule),
                       set->desc.name, schedule_label(set->schedule->name));
    }
    *schedule = set->schedule->name;
    return QN_OK;
}

qn_status qn_membership_check_members(const qn_world *world, const qn_system *set) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        const qn_system *other = scheduler->systems.items[i];
        if (!qn_system_is_present(other)) {
            continue;
        }
        if (other->set == set && other->schedule != set->schedule) {
            return qn_fail(world, QN_ERROR_CONFLICT,
                           "the set '%s' cannot be in the schedule '%s', as its member '%s' is in "
                           "'%s'",
                           set->desc.name, schedule_label(set->schedule->name), other->desc.name,
                           schedule_label(other->schedule->name));
        }
        if (other->is_set && other->depth >= QN_MAX_SET_DEPTH) {
            return qn_fail(world, QN_ERROR_LIMIT, "the set '%s' would lie more than %d sets deep",
                           other->desc.name, QN_MAX_SET_DEPTH);
        }
    }
    return QN_OK;
}
