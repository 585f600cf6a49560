// Running a schedule.
#include "schedule/checks.h"
#include "schedule/order.h"
#include "schedule/part.h"
#include "schedule/roster.h"
#include "schedule/waves.h"
#include "storage/tracking/watch.h"
#include "world/clock/clock.h"
#include "world/core/history_hooks.h"

#include <assert.h>

// The turns between two sync points.
typedef struct segment_run {
    qn_core *core;
    const qn_turn *turns;
    uint32_t count;
    float dt;
    qn_status status;
} segment_run;

static void note(segment_run *run, qn_status status) {
    run->status = qn_first_failure(run->status, status);
}

// The same for a failure that a system has caused, whose message is the world's.
static void note_of_system(segment_run *run, const qn_system *system, qn_status status) {
    if (QN_UNLIKELY(status != QN_OK)) {
        note(run, qn_module_contain(system->ownership.module, status, &run->core->scope.error));
    }
}

static void run_parts(const qn_system *system, bool timed) {
    for (uint32_t i = 0; i < system->part_count; i++) {
        qn_part_run(system->parts.items[i], timed);
    }
}

static void run_exclusive(segment_run *run) {
    assert(run->count == 1);
    qn_core *core = run->core;
    qn_system *system = run->turns[0].system;
    qn_system_begin(core, system, run->dt);
    if (system->part_count > 0) {
        core->calls.ambient = &system->parts.items[0]->queue;
        qn_charge outer = qn_module_take_charge(core, system->ownership.module);
        run_parts(system, core->schedule.scheduler->timing);
        core->calls.ambient = NULL;
        note_of_system(run, system, qn_deferrals_end(core));
        core->modules.charge = outer;
    }
}

static void run_in_order(segment_run *run) {
    qn_core *core = run->core;
    for (uint32_t i = 0; i < run->count; i++) {
        qn_system *system = run->turns[i].system;
        qn_system_begin(core, system, run->dt);
        core->root.mode_ = QN_MODE_LOCKED;
        run_parts(system, core->schedule.scheduler->timing);
        core->root.mode_ = QN_MODE_DIRECT;
    }
}

static void run_shared(segment_run *run) {
    qn_core *core = run->core;
    core->schedule.in_segment = true;
    if (QN_UNLIKELY(core->schedule.checks)) {
        qn_checks_guard_root(core, true);
    }
    if (core->schedule.threads == 1) {
        run_in_order(run);
    } else {
        qn_waves_run(&core->schedule.scheduler->waves, run->turns, run->count, run->dt,
                     core->schedule.scheduler->timing);
    }
    if (QN_UNLIKELY(core->schedule.checks)) {
        qn_checks_guard_root(core, false);
    }
    core->schedule.in_segment = false;
}

// What fails now is reported under the name of the system that queued it.
static void apply_queues(segment_run *run, const qn_system *system) {
    qn_scope *scope = &run->core->scope;
    for (uint32_t i = 0; i < system->part_count; i++) {
        qn_queue *queue = &system->parts.items[i]->queue;
        if (queue->arena.first != NULL) {
            const char *outer = scope->system;
            scope->system = system->desc.name;
            qn_charge charge = qn_module_take_charge(run->core, system->ownership.module);
            note_of_system(run, system, qn_queue_apply(run->core, queue));
            run->core->modules.charge = charge;
            scope->system = outer;
        }
    }
}

// The handler has heard the cause, but nothing tells which system made the call.
QN_COLD static void note_misuse(segment_run *run) {
    run->core->errors.misused = 0;
    if (run->status == QN_OK) {
        run->status = qn_error_set(&run->core->scope.error, QN_ERROR_STATE,
                                   "a system that is not exclusive made a call that failed on the "
                                   "world itself, rather than on its iterator's");
    }
}

static void run_segment(segment_run *run) {
    qn_core *core = run->core;
    qn_loans_end(&core->store);
    // What was changed before has the tick that the first system would get. An index must tell the
    // two apart, or it reads those changes again for every system.
    if (QN_UNLIKELY((core->indexing.indexes.count | core->indexing.spaces.count) != 0)) {
        qn_ticks_take(&core->store, 1);
    }
    // Each system stamps with a tick of its own, in the schedule's order, whenever it really runs.
    uint32_t first_tick = qn_ticks_take(&core->store, run->count);
    core->schedule.segment_tick = first_tick;
    for (uint32_t i = 0; i < run->count; i++) {
        run->turns[i].system->tick = first_tick + i;
    }
    if (run->turns[0].system->desc.exclusive) {
        run_exclusive(run);
    } else {
        run_shared(run);
    }
    qn_loans_end(&core->store);
    // In the schedule's order and not by wave, so the first failure is that of one thread.
    for (uint32_t i = 0; i < run->count; i++) {
        run->status = qn_system_end(core, run->turns[i].system, run->status);
    }
    if (QN_UNLIKELY(core->errors.misused != 0)) {
        note_misuse(run);
    }
    for (uint32_t i = 0; i < run->count; i++) {
        apply_queues(run, run->turns[i].system);
    }
}

// How many turns belong to the segment that begins at `first`.
static uint32_t segment_length(const qn_schedule *schedule, uint32_t first) {
    const qn_turn *turns = schedule->turns.items;
    uint32_t end = first + 1;
    while (end < schedule->turns.count && turns[end].segment == turns[first].segment) {
        end++;
    }
    return end - first;
}

static qn_status run_turns(qn_core *core, qn_schedule *schedule, float dt) {
    segment_run run = {.core = core, .dt = dt};
    for (uint32_t first = 0; first < schedule->turns.count; first += run.count) {
        run.turns = &schedule->turns.items[first];
        run.count = segment_length(schedule, first);
        if (QN_UNLIKELY(qn_schedule_is_outdated(schedule, &core->store))) {
            // What ran before may have registered a component or made a reader of changes.
            note(&run, qn_schedule_place(&core->root, schedule));
        }
        run_segment(&run);
        if (QN_UNLIKELY(core->calls.rest_mode == QN_MODE_BEHIND)) {
            // An exclusive system has queued through the world of a loop around the step.
            note(&run, qn_world_flush(&core->root));
        }
    }
    return run.status;
}

static qn_status advance_clock(qn_core *core, bool is_step, double dt) {
    qn_status status = core->schedule.wants_clock ? qn_clock_ensure(&core->root) : QN_OK;
    QuoinClock *clock = qn_clock_edit(core);
    if (clock != NULL) {
        clock->passes++;
        clock->steps += is_step;
        clock->seconds += is_step ? dt : 0;
    }
    return status;
}

qn_status qn_schedule_run(qn_world *world, const char *name, float dt) {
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
    qn_schedule *schedule = name == NULL ? &scheduler->schedules : qn_scheduler_need(world, name);
    if (QN_UNLIKELY(schedule == NULL)) {
        return qn_failure(world);
    }
    if (QN_UNLIKELY(schedule->running)) {
        return qn_fail(world, QN_ERROR_STATE, "a schedule cannot run within itself");
    }
    // An exclusive system may run another schedule, so what is set here is put back afterwards.
    qn_queue *outer_queue = core->calls.ambient;
    float outer_dt = core->scope.dt;
    core->calls.ambient = NULL;
    core->scope.dt = dt;
    if (core->schedule.steps++ == 0) {
        qn_journal_begin_step(&core->store.journal);
    }
    schedule->running = true;
    qn_status status = world->mode_ == QN_MODE_BEHIND ? qn_world_flush(world) : QN_OK;
    if (QN_UNLIKELY(qn_clock_is_registered(core))) {
        status = qn_first_failure(status, advance_clock(core, schedule->name == NULL, dt));
    }
    if (QN_UNLIKELY(!schedule->ordered || schedule->has_broken_system)) {
        status = qn_first_failure(status, qn_schedule_order(world, schedule));
    }
    if (schedule->ordered) {
        status = qn_first_failure(status, run_turns(core, schedule, dt));
    }
    schedule->running = false;
    core->schedule.steps--;
    qn_journal_end_step(&core->store.journal);
    core->scope.dt = outer_dt;
    core->calls.ambient = outer_queue;
    if (QN_UNLIKELY(scheduler->any_retired)) {
        qn_scheduler_tidy(scheduler);
    }
    return status;
}

qn_status qn_step(qn_world *world, float dt) {
    return qn_schedule_run(world, NULL, dt);
}
