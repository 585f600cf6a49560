// Running a schedule.
#include "schedule/checks.h"
#include "schedule/order.h"
#include "schedule/part.h"
#include "schedule/waves.h"
#include "storage/tracking/watch.h"

// The turns between two sync points.
typedef struct segment {
    qn_core *core;
    const qn_turn *turns;
    uint32_t count;
    float dt;
    qn_status status;
} segment;

static void note(segment *s, qn_status status) {
    s->status = qn_first_failure(s->status, status);
}

static void run_parts(const qn_system *system) {
    for (uint32_t i = 0; i < system->part_count; i++) {
        qn_part_run(system->parts.items[i]);
    }
}

static void run_exclusive(segment *s) {
    qn_core *core = s->core;
    qn_system *system = s->turns[0].system;
    qn_system_begin(core, system, s->dt);
    if (system->part_count > 0) {
        core->calls.ambient = &system->parts.items[0]->queue;
        run_parts(system);
        core->calls.ambient = NULL;
        note(s, qn_deferrals_end(core));
    }
}

static void run_in_order(segment *s) {
    qn_core *core = s->core;
    for (uint32_t i = 0; i < s->count; i++) {
        qn_system *system = s->turns[i].system;
        qn_system_begin(core, system, s->dt);
        core->root.mode_ = QN_MODE_LOCKED;
        run_parts(system);
        core->root.mode_ = QN_MODE_DIRECT;
    }
}

static void run_shared(segment *s) {
    qn_core *core = s->core;
    core->schedule.in_segment = true;
    if (QN_UNLIKELY(core->schedule.checks)) {
        qn_checks_guard_root(core, true);
    }
    if (core->schedule.threads == 1) {
        run_in_order(s);
    } else {
        qn_waves_run(core->schedule.scheduler, s->turns, s->count, s->dt);
    }
    if (QN_UNLIKELY(core->schedule.checks)) {
        qn_checks_guard_root(core, false);
    }
    core->schedule.in_segment = false;
}

// What fails now is reported under the name of the system that queued it.
static void apply_queues(segment *s, const qn_system *system) {
    qn_scope *scope = &s->core->scope;
    for (uint32_t i = 0; i < system->part_count; i++) {
        qn_queue *queue = &system->parts.items[i]->queue;
        if (queue->arena.first != NULL) {
            const char *outer = scope->system;
            scope->system = system->desc.name;
            note(s, qn_queue_apply(s->core, queue));
            scope->system = outer;
        }
    }
}

// The handler has heard the cause, but nothing tells which system made the call.
QN_COLD static void note_misuse(segment *s) {
    s->core->errors.misused = 0;
    if (s->status == QN_OK) {
        s->status = qn_error_set(&s->core->scope.error, QN_ERROR_STATE,
                                 "a system that is not exclusive made a call that failed on the "
                                 "world itself, rather than on its iterator's");
    }
}

static void run_segment(segment *s) {
    qn_core *core = s->core;
    qn_loans_end(&core->store);
    // Each system stamps with a tick of its own, in the schedule's order, whenever it really runs.
    uint32_t first_tick = qn_ticks_take(&core->store, s->count);
    core->schedule.segment_tick = first_tick;
    for (uint32_t i = 0; i < s->count; i++) {
        s->turns[i].system->tick = first_tick + i;
    }
    if (s->turns[0].system->desc.exclusive) {
        run_exclusive(s);
    } else {
        run_shared(s);
    }
    qn_loans_end(&core->store);
    // In the schedule's order and not by wave, so the first failure is that of one thread.
    for (uint32_t i = 0; i < s->count; i++) {
        s->status = qn_system_end(core, s->turns[i].system, s->status);
    }
    if (QN_UNLIKELY(core->errors.misused != 0)) {
        note_misuse(s);
    }
    for (uint32_t i = 0; i < s->count; i++) {
        apply_queues(s, s->turns[i].system);
    }
}

static bool is_outdated(const qn_core *core, const qn_schedule *schedule) {
    return schedule->revision != core->store.infos.revision ||
           schedule->watching != core->store.infos.watching;
}

static qn_status run_turns(qn_core *core, qn_schedule *schedule, float dt) {
    segment s = {.core = core, .dt = dt};
    for (uint32_t first = 0; first < schedule->turns.count; first += s.count) {
        s.turns = &schedule->turns.items[first];
        for (s.count = 1; first + s.count < schedule->turns.count &&
                          s.turns[s.count].segment == s.turns[0].segment;) {
            s.count++;
        }
        if (QN_UNLIKELY(is_outdated(core, schedule))) {
            // What ran before may have registered a component or made a reader of changes.
            note(&s, qn_schedule_place(&core->root, schedule));
        }
        run_segment(&s);
        if (QN_UNLIKELY(core->calls.rest_mode == QN_MODE_BEHIND)) {
            // An exclusive system has queued through the world of a loop around the step.
            note(&s, qn_world_flush(&core->root));
        }
    }
    return s.status;
}

qn_status qn_schedule_run(qn_world *world, const char *name, float dt) {
    qn_core *core = world->core_;
    if (QN_UNLIKELY(!qn_is_at_rest(world))) {
        return qn_need_direct(world, "run a schedule");
    }
    qn_scheduler *scheduler =
        core->schedule.scheduler != NULL ? core->schedule.scheduler : qn_scheduler_make(core);
    if (QN_UNLIKELY(scheduler == NULL)) {
        return qn_fail_memory(world);
    }
    qn_schedule *schedule = name == NULL ? &scheduler->schedules : qn_scheduler_need(world, name);
    if (QN_UNLIKELY(schedule == NULL || schedule->running)) {
        return schedule == NULL
                   ? qn_failure(world)
                   : qn_fail(world, QN_ERROR_STATE, "a schedule cannot run within itself");
    }
    qn_queue *outer_queue = core->calls.ambient;
    float outer_dt = core->scope.dt;
    core->calls.ambient = NULL;
    core->scope.dt = dt;
    if (core->schedule.steps++ == 0) {
        qn_journal_begin_step(&core->store.journal);
    }
    schedule->running = true;
    qn_status status = world->mode_ == QN_MODE_BEHIND ? qn_world_flush(world) : QN_OK;
    if (QN_UNLIKELY(!schedule->ordered || schedule->has_barred)) {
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
