#include "schedule/run/segments.h"

#include "schedule/order/order.h"
#include "schedule/run/checks.h"
#include "schedule/run/part.h"
#include "schedule/run/shard.h"
#include "schedule/run/timers.h"
#include "storage/tracking/watch.h"

// The turns between two sync points.
typedef struct qn_segment_run {
    qn_core *core;
    const struct qn_segment_run *outer; // of the same schedule
    const qn_turn *turns;
    uint32_t count;
    double dt;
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
    // It may save the world, which must not find its timer still due.
    qn_timer_store(core, system);
    if (system->part_count > 0) {
        // Its loops are the world's own, and take their `dt` from there.
        float outer_dt = core->scope.dt;
        core->scope.dt = system->parts.items[0]->scope.dt;
        core->calls.ambient = &system->parts.items[0]->queue;
        qn_charge outer = qn_module_take_charge(core, system->ownership.module);
        run_parts(system, core->schedule.scheduler->timing);
        core->calls.ambient = NULL;
        note_of_system(run, system, qn_deferrals_end(core));
        core->modules.charge = outer;
        core->scope.dt = outer_dt;
    }
}

static void run_in_order(segment_run *run) {
    qn_core *core = run->core;
    const qn_turn *end = run->turns + run->count;
    for (const qn_turn *turn = run->turns; turn < end; turn++) {
        qn_system *system = turn->system;
        qn_system_begin(core, system, run->dt);
        core->root.mode_ = QN_MODE_LOCKED;
        run_parts(system, core->schedule.scheduler->timing);
        core->root.mode_ = core->calls.rest_mode;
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

static void store_timers(const segment_run *run) {
    for (uint32_t i = 0; i < run->count; i++) {
        qn_timer_store(run->core, run->turns[i].system);
    }
}

QN_INLINE void run_segment(segment_run *run) {
    // Any call might change `run`, as far as the compiler knows.
    qn_core *core = run->core;
    const qn_turn *turns = run->turns;
    uint32_t count = run->count;
    qn_loans_end(&core->store);
    // What was changed before has the tick that the first system would get. An index must tell the
    // two apart, or it reads those changes again for every system.
    if (QN_UNLIKELY((core->indexing.indexes.count | core->indexing.spaces.count) != 0)) {
        qn_ticks_take(&core->store, 1);
    }
    // Each system stamps with a tick of its own, in the schedule's order, whenever it really runs.
    uint32_t first_tick = qn_ticks_take(&core->store, count);
    core->schedule.segment_tick = first_tick;
    for (uint32_t i = 0; i < count; i++) {
        turns[i].system->tick = first_tick + i;
    }
    if (turns[0].system->desc.exclusive) {
        run_exclusive(run);
    } else {
        run_shared(run);
    }
    qn_loans_end(&core->store);
    // In the schedule's order and not by wave, so the first failure is that of one thread.
    for (uint32_t i = 0; i < count; i++) {
        run->status = qn_system_end(core, turns[i].system, run->status);
    }
    if (QN_UNLIKELY(core->schedule.wants_clock)) {
        store_timers(run);
    }
    if (QN_UNLIKELY(core->errors.misused != 0)) {
        note_misuse(run);
    }
    for (uint32_t i = 0; i < count; i++) {
        apply_queues(run, turns[i].system);
    }
}

// Other shards must hear of what each system has done before the next one reads it.
QN_COLD static void run_in_shard(segment_run *run) {
    qn_system *system = run->turns[0].system;
    run->count = 1;
    if (run->status == QN_OK) {
        note(run, qn_shard_begin_system(run->core, system));
    }
    if (run->status == QN_OK) {
        run_segment(run);
        run->status = qn_shard_end_system(run->core, system, run->status);
    }
}

// Runs the members of a fixed set, whose own turn has just said how often.
QN_NOINLINE static qn_status run_passes(qn_core *core, qn_schedule *schedule, uint32_t turn) {
    const qn_system *set = schedule->turns.items[turn].system;
    uint32_t passes = set->passes;
    float outer_dt = core->scope.dt;
    core->scope.dt = (float)set->period;
    qn_status status = QN_OK;
    for (uint32_t pass = 0; pass < passes; pass++) {
        // A member may have switched it off.
        if (!qn_system_is_on(set) || !qn_system_is_present(set)) {
            break;
        }
        qn_clock_count_pass(core);
        status =
            qn_first_failure(status, qn_turns_run(core, schedule, turn + 1,
                                                  schedule->turns.items[turn].end, set->period));
    }
    core->scope.dt = outer_dt;
    return status;
}

qn_status qn_turns_run(qn_core *core, qn_schedule *schedule, uint32_t first, uint32_t end,
                       double dt) {
    segment_run run = {.core = core, .outer = schedule->runs, .dt = dt};
    schedule->runs = &run;
    while (first < end) {
        run.turns = &schedule->turns.items[first];
        run.count = QN_MIN(run.turns->segment_end, end) - first;
        if (QN_UNLIKELY(qn_schedule_is_outdated(schedule, &core->store))) {
            // What ran before may have registered a component or made a reader of changes.
            note(&run, qn_schedule_place(&core->root, schedule));
        }
        if (QN_UNLIKELY(core->shard != NULL)) {
            run_in_shard(&run);
        } else {
            run_segment(&run);
        }
        if (qn_is_behind(core)) {
            // An exclusive system has queued through the world of a loop around the step.
            note(&run, qn_world_flush(&core->root));
        }
        first += run.count;
        // A fixed set's own turn is always the last of its segment.
        const qn_turn *last = &run.turns[run.count - 1];
        if (QN_UNLIKELY(last->system->fixed)) {
            // This segment is over, so the members may run any set that was in it.
            schedule->runs = run.outer;
            note(&run, run_passes(core, schedule, first - 1));
            schedule->runs = &run;
            first = last->end;
        }
    }
    schedule->runs = run.outer;
    return run.status;
}

qn_status qn_turns_run_set(qn_core *core, qn_schedule *schedule, uint32_t turn, double dt) {
    qn_system *set = schedule->turns.items[turn].system;
    // This leaves a fixed set no passes of its own to make.
    set->runs_alone = true;
    qn_status status = qn_turns_run(core, schedule, turn, turn + 1, dt);
    set->runs_alone = false;
    return qn_first_failure(
        status, qn_turns_run(core, schedule, turn + 1, schedule->turns.items[turn].end, dt));
}

bool qn_turns_set_is_running(const qn_schedule *schedule, uint32_t turn) {
    const qn_turn *first = &schedule->turns.items[turn];
    const qn_turn *end = &schedule->turns.items[first->end];
    for (const segment_run *run = schedule->runs; run != NULL; run = run->outer) {
        if (run->turns < end && run->turns + run->count > first) {
            return true;
        }
    }
    return false;
}
