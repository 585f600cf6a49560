// Running a schedule or a set: the clock, the changes of states, and then the turns.
#include "schedule/module/guests.h"
#include "schedule/order/order.h"
#include "schedule/roster.h"
#include "schedule/run/part.h"
#include "schedule/run/segments.h"
#include "schedule/run/shard.h"
#include "schedule/run/timers.h"
#include "schedule/state/states.h"
#include "world/core/history_hooks.h"

#include <float.h>

// An exclusive system may run a schedule or a set, so what a run sets is put back afterwards.
typedef struct outer_run {
    qn_queue *queue;
    float dt;
    bool was_running;
} outer_run;

QN_INLINE outer_run begin_schedule(qn_core *core, qn_schedule *schedule, double dt) {
    outer_run outer = {core->calls.ambient, core->scope.dt, schedule->running};
    core->calls.ambient = NULL;
    core->scope.dt = (float)dt;
    if (core->schedule.steps++ == 0) {
        qn_journal_begin_step(&core->store.journal);
    }
    schedule->running = true;
    return outer;
}

QN_INLINE void end_schedule(qn_core *core, qn_schedule *schedule, outer_run outer) {
    if (QN_UNLIKELY(core->schedule.scheduler->any_unheard)) {
        qn_guests_hear(core->schedule.scheduler);
    }
    schedule->running = outer.was_running;
    core->schedule.steps--;
    qn_journal_end_step(&core->store.journal);
    core->scope.dt = outer.dt;
    core->calls.ambient = outer.queue;
    if (QN_UNLIKELY(core->schedule.scheduler->any_retired)) {
        qn_scheduler_tidy(core->schedule.scheduler);
    }
}

QN_INLINE qn_status order_if_needed(qn_core *core, qn_schedule *schedule) {
    if (QN_LIKELY(schedule->ordered && !schedule->has_broken_system)) {
        return QN_OK;
    }
    return qn_schedule_order(&core->root, schedule);
}

QN_INLINE qn_status run_all_turns(qn_core *core, qn_schedule *schedule, double dt) {
    qn_status status = order_if_needed(core, schedule);
    if (QN_UNLIKELY(!schedule->ordered)) {
        return status;
    }
    return qn_first_failure(status, qn_turns_run(core, schedule, 0, schedule->turns.count, dt));
}

// Runs the systems that wait for a state to enter, or to leave, the value that it has entered.
static qn_status run_transition(qn_scheduler *scheduler, uint32_t state, qn_state_use use,
                                double dt) {
    qn_schedule *schedule = qn_scheduler_find(scheduler, QN_TRANSITIONS);
    uint64_t value = scheduler->states.items[state].entered;
    if (schedule == NULL || value == 0) {
        return QN_OK;
    }
    qn_clock_count_pass(scheduler->core);
    scheduler->states.transition = (qn_state_value){use, state, value};
    schedule->running = true;
    qn_status status = run_all_turns(scheduler->core, schedule, dt);
    schedule->running = false;
    scheduler->states.transition = (qn_state_value){0};
    return status;
}

// A system has only one chance at a transition, so all that its turn needs is got beforehand. False
// if the transition must wait for the next step.
static bool prepare_transition(qn_scheduler *scheduler, qn_status *status) {
    qn_core *core = scheduler->core;
    qn_schedule *schedule = qn_scheduler_find(scheduler, QN_TRANSITIONS);
    if (schedule == NULL) {
        return true;
    }
    qn_status ordered = QN_OK;
    if (!schedule->ordered || qn_schedule_is_outdated(schedule, &core->store)) {
        ordered = qn_schedule_order(&core->root, schedule);
    }
    *status = qn_first_failure(*status, ordered);
    if (!schedule->ordered || ordered == QN_ERROR_MEMORY) {
        return false;
    }
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        if (!qn_system_reserve(core, schedule->turns.items[i].system)) {
            *status = qn_first_failure(*status, QN_ERROR_MEMORY);
            return false;
        }
    }
    return true;
}

// A system may add states, which moves them, so this goes by the state's number. Unless it sets
// `is_done`, the next step takes up the change where it stopped.
static qn_status change_state(qn_scheduler *scheduler, uint32_t number, double dt, bool *is_done) {
    qn_core *core = scheduler->core;
    qn_status status = QN_OK;
    if (!prepare_transition(scheduler, &status)) {
        return status;
    }
    if (!scheduler->states.items[number].leaving) {
        status = qn_first_failure(status, run_transition(scheduler, number, QN_ON_EXIT, dt));
    }
    qn_status despawned = qn_state_despawn_tied(&core->root, &scheduler->states.items[number]);
    status = qn_first_failure(status, despawned);
    *is_done = despawned != QN_ERROR_MEMORY && prepare_transition(scheduler, &status);
    qn_game_state *state = &scheduler->states.items[number];
    state->leaving = !*is_done;
    if (state->leaving) {
        return qn_first_failure(status, qn_states_store(scheduler));
    }
    state->entered = qn_state_wanted(core, state);
    // The clock hears of it first, for a system that saves the world, and again afterwards, for one
    // that clears it.
    status = qn_first_failure(status, qn_states_store(scheduler));
    status = qn_first_failure(status, run_transition(scheduler, number, QN_ON_ENTER, dt));
    return qn_first_failure(status, qn_states_store(scheduler));
}

// The first state whose resource has another value than the one entered, or QN_NO_INDEX.
static uint32_t find_changed_state(const qn_scheduler *scheduler) {
    for (uint32_t i = 0; i < scheduler->states.count; i++) {
        const qn_game_state *state = &scheduler->states.items[i];
        uint64_t wanted = qn_state_wanted(scheduler->core, state);
        if (state->leaving || (wanted != 0 && wanted != state->entered)) {
            return i;
        }
    }
    return QN_NO_INDEX;
}

// Makes all the room first, so that no state is entered without the clock's being able to say so.
static qn_status prepare_states(qn_scheduler *scheduler) {
    qn_states_load(scheduler);
    for (uint32_t i = 0; i < scheduler->states.count; i++) {
        // One that is in use and loses its resource, as a client may, stays as it is.
        const qn_game_state *state = &scheduler->states.items[i];
        if (state->entered != 0) {
            continue;
        }
        qn_status status = qn_state_ensure(&scheduler->core->root, state);
        if (status != QN_OK) {
            return status;
        }
    }
    return qn_states_store(scheduler);
}

static qn_status change_states(qn_scheduler *scheduler, double dt) {
    qn_status status = prepare_states(scheduler);
    if (status != QN_OK) {
        return status;
    }
    uint32_t most_changes = scheduler->states.count + QN_MAX_TRANSITIONS;
    for (uint32_t number = find_changed_state(scheduler); number != QN_NO_INDEX;
         number = find_changed_state(scheduler)) {
        if (scheduler->states.changes++ == most_changes) {
            qn_status endless =
                qn_fail(&scheduler->core->root, QN_ERROR_CYCLE,
                        "systems with `on_enter` or `on_exit` change the state %s again and again",
                        scheduler->states.items[number].info->name);
            return qn_first_failure(status, endless);
        }
        bool is_done = false;
        status = qn_first_failure(status, change_state(scheduler, number, dt, &is_done));
        if (!is_done) {
            break;
        }
    }
    return status;
}

static qn_status match_timers(qn_scheduler *scheduler) {
    return qn_timers_match_systems(scheduler->core, &scheduler->timers, scheduler->systems.items,
                                   scheduler->systems.count);
}

// Starts the clock if it is wanted, and counts a pass.
static qn_status wind_clock(qn_scheduler *scheduler) {
    qn_core *core = scheduler->core;
    qn_status status = core->schedule.wants_clock ? qn_clock_ensure(&core->root) : QN_OK;
    if (qn_clock_find(core) == NULL) {
        return status;
    }
    qn_clock_count_pass(core);
    return qn_first_failure(status, match_timers(scheduler));
}

QN_NOINLINE static qn_status keep_time(qn_scheduler *scheduler, bool is_step, double dt) {
    qn_core *core = scheduler->core;
    qn_status status = wind_clock(scheduler);
    QuoinClock *clock = is_step ? qn_clock_edit(core) : NULL;
    if (clock != NULL) {
        clock->steps++;
        clock->seconds += dt >= -DBL_MAX && dt <= DBL_MAX ? dt : 0;
    }
    if (core->schedule.steps > 1 || scheduler->states.count == 0) {
        return status;
    }
    status = qn_first_failure(status, change_states(scheduler, dt));
    scheduler->states.changes = 0;
    // The systems that ran may have added some with timers.
    if (scheduler->timers.outdated && status == QN_OK && qn_clock_find(core) != NULL) {
        status = match_timers(scheduler);
    }
    return status;
}

qn_status qn_schedule_run(qn_world *world, const char *name, double dt) {
    qn_core *core = world->core_;
    if (QN_UNLIKELY(!qn_is_at_rest(world))) {
        return qn_need_direct(world, "run a schedule");
    }
    if (qn_need_unrecorded(world, "run a schedule") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_scheduler *scheduler =
        core->schedule.scheduler != NULL ? core->schedule.scheduler : qn_scheduler_make(core);
    if (QN_UNLIKELY(scheduler == NULL)) {
        return qn_fail_memory(world);
    }
    if (name != NULL && strcmp(name, QN_TRANSITIONS) == 0) {
        return qn_fail(world, QN_ERROR_INVALID, "%s runs only when a state changes", name);
    }
    qn_schedule *schedule = name == NULL ? &scheduler->schedules : qn_scheduler_need(world, name);
    if (QN_UNLIKELY(schedule == NULL)) {
        return qn_failure(world);
    }
    if (QN_UNLIKELY(schedule->running)) {
        return qn_fail(world, QN_ERROR_STATE, "a schedule cannot run within itself");
    }
    outer_run outer = begin_schedule(core, schedule, dt);
    // Its turns are not in use yet, so what runs first may have them put in order.
    schedule->starting = true;
    qn_status status = world->mode_ == QN_MODE_BEHIND ? qn_world_flush(world) : QN_OK;
    if (QN_UNLIKELY(core->schedule.wants_clock || qn_clock_is_registered(core))) {
        status = qn_first_failure(status, keep_time(scheduler, schedule->name == NULL, dt));
    }
    schedule->starting = false;
    status = qn_first_failure(status, run_all_turns(core, schedule, dt));
    end_schedule(core, schedule, outer);
    return QN_UNLIKELY(core->shard != NULL) ? qn_shard_end_step(core, status) : status;
}

qn_status qn_step(qn_world *world, double dt) {
    return qn_schedule_run(world, NULL, dt);
}

static qn_status run_set_in_order(qn_world *world, const qn_system *set, double dt) {
    qn_schedule *schedule = set->schedule;
    for (uint32_t turn = 0; turn < schedule->turns.count; turn++) {
        if (schedule->turns.items[turn].system != set) {
            continue;
        }
        if (qn_turns_set_is_running(schedule, turn)) {
            return qn_fail(world, QN_ERROR_STATE, "the set '%s' cannot run within itself",
                           set->desc.name);
        }
        qn_scheduler *scheduler = world->core_->schedule.scheduler;
        qn_status status = wind_clock(scheduler);
        if (world->core_->schedule.steps == 1) {
            qn_states_load(scheduler);
        }
        return qn_first_failure(status, qn_turns_run_set(world->core_, schedule, turn, dt));
    }
    return qn_fail(world, QN_ERROR_STATE, "cannot run the set '%s': %s", set->desc.name,
                   set->stranded ? "a set that it lies in has been removed"
                                 : "it was added while its schedule runs");
}

qn_status qn_system_set_run(qn_world *world, const char *name, double dt) {
    qn_core *core = world->core_;
    if (qn_need_direct(world, "run a set") != QN_OK ||
        qn_need_unrecorded(world, "run a set") != QN_OK) {
        return QN_ERROR_STATE;
    }
    const qn_system *set = qn_systems_find_set(core->schedule.scheduler, name);
    if (set == NULL) {
        qn_systems_unknown(core->schedule.scheduler, qn_error_of(world), name, true);
        return qn_report(world);
    }
    qn_schedule *schedule = set->schedule;
    dt = set->fixed && dt == 0 ? set->period : dt;
    // The turns of a schedule that is running must stay as they are.
    bool in_use = qn_schedule_is_in_use(schedule);
    bool was_starting = schedule->starting;
    outer_run outer = begin_schedule(core, schedule, dt);
    schedule->starting = false;
    qn_status status = in_use ? QN_OK : order_if_needed(core, schedule);
    if (in_use || schedule->ordered) {
        status = qn_first_failure(status, run_set_in_order(world, set, dt));
    }
    schedule->starting = was_starting;
    end_schedule(core, schedule, outer);
    return QN_UNLIKELY(core->shard != NULL) ? qn_shard_end_step(core, status) : status;
}

double qn_system_set_fraction(const qn_world *world, const char *name) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    const qn_system *system = qn_systems_find(scheduler, name);
    if (system == NULL) {
        qn_error error;
        qn_systems_unknown(scheduler, &error, name, true);
        qn_fail(world, error.status, "%s", error.message);
        return 0;
    }
    if (system->period == 0) {
        qn_fail(world, QN_ERROR_INVALID, "the %s '%s' has neither `fixed` nor `every`",
                qn_system_noun(system), name);
        return 0;
    }
    return qn_timer_fraction(world->core_, system);
}
