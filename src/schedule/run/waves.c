#include "schedule/run/waves.h"

#include "schedule/run/part.h"
#include "schedule/run/pool.h"

#include <assert.h>

bool qn_waves_init(qn_waves *waves, qn_core *core) {
    waves->core = core;
    waves->jobs = core->schedule.jobs;
    if (!qn_mutex_init(&waves->heap_lock)) {
        return false;
    }
    if (!qn_mutex_init(&waves->lock)) {
        qn_mutex_destroy(&waves->heap_lock);
        return false;
    }
    if (!qn_condition_init(&waves->changed)) {
        qn_mutex_destroy(&waves->lock);
        qn_mutex_destroy(&waves->heap_lock);
        return false;
    }
    return true;
}

void qn_waves_free(qn_waves *waves) {
    qn_condition_destroy(&waves->changed);
    qn_mutex_destroy(&waves->lock);
    qn_mutex_destroy(&waves->heap_lock);
    qn_heap_free(&waves->core->store.heap, (void *)waves->tasks.items);
}

// The two hooks of a part's qn_scope.
static void await_turn(const qn_world *world);
static bool run_alone(const qn_world *world, bool (*job)(qn_core *core));

// Only while no part is running, or all that are are held up.
static void begin_system(qn_waves *waves, qn_system *system) {
    assert(!system->begun && !system->desc.exclusive);
    qn_core *core = waves->core;
    uint32_t mode = core->root.mode_;
    core->root.mode_ = core->calls.rest_mode;
    qn_system_begin(core, system, waves->dt);
    core->root.mode_ = mode;
    system->begun = true;
    for (uint32_t i = 0; i < system->part_count; i++) {
        qn_system_part *part = system->parts.items[i];
        part->progress = QN_PART_READY;
        part->waves = waves;
        part->scope.await_turn = await_turn;
        part->scope.run_alone = run_alone;
    }
}

// This and all the functions down to `work` are called with the lock held.
static void run_part(qn_waves *waves, qn_system_part *part, bool on_stepping_thread) {
    // The stepping thread may have run it early, for a part that waited for it.
    if (part->progress != QN_PART_READY) {
        return;
    }
    part->progress = QN_PART_RUNNING;
    part->on_stepping_thread = on_stepping_thread;
    qn_atomic_store(&waves->running, waves->running + 1);
    qn_mutex_unlock(&waves->lock);
    qn_part_run(part, waves->timed);
    qn_mutex_lock(&waves->lock);
    qn_atomic_store(&waves->running, waves->running - 1);
    part->progress = QN_PART_DONE;
    qn_condition_wake_all(&waves->changed);
}

// How many of the tasks may be started by now; see `work`.
static uint32_t startable_tasks(const qn_waves *waves) {
    return waves->attended ? waves->tasks.count : waves->free_tasks;
}

static void run_tasks(qn_waves *waves, bool on_stepping_thread) {
    while (waves->next_task < startable_tasks(waves)) {
        run_part(waves, waves->tasks.items[waves->next_task++], on_stepping_thread);
    }
}

// The first system that has not ended, whose first such part is then `first_part`. There must be
// one.
static qn_system *first_unfinished(qn_waves *waves) {
    for (;;) {
        assert(waves->first_turn < waves->turn_count);
        qn_system *system = waves->turns[waves->first_turn].system;
        if (!system->begun) {
            return system;
        }
        if (waves->first_part == system->part_count) {
            waves->first_turn++;
            waves->first_part = 0;
        } else if (system->parts.items[waves->first_part]->progress == QN_PART_DONE) {
            waves->first_part++;
        } else {
            return system;
        }
    }
}

// The stepping thread's way to wait while a part is held up: it runs what comes first in the
// schedule, if nobody has. That part has its turn already, so it will not wait for this one.
static void help_or_wait(qn_waves *waves) {
    qn_system *system = first_unfinished(waves);
    if (!system->begun && waves->waiting == waves->running) {
        // Getting a system ready changes what others read, so it waits until they are all held up.
        begin_system(waves, system);
        // It may have no parts, and then it is the next one's turn.
        qn_condition_wake_all(&waves->changed);
    } else if (system->begun && system->parts.items[waves->first_part]->progress == QN_PART_READY) {
        run_part(waves, system->parts.items[waves->first_part], true);
    } else {
        qn_condition_wait(&waves->changed, &waves->lock);
    }
}

static bool has_turn(qn_waves *waves, const qn_system_part *part) {
    return first_unfinished(waves) == part->system && waves->first_part == part->number;
}

static void begin_waiting(qn_waves *waves) {
    qn_atomic_store(&waves->waiting, waves->waiting + 1);
    qn_condition_wake_all(&waves->changed);
}

static void end_waiting(qn_waves *waves) {
    assert(waves->waiting > 0);
    qn_atomic_store(&waves->waiting, waves->waiting - 1);
}

// A host's job system may run this to its end before it lets the stepping thread go on. So until
// that thread is back, it starts nothing that could have to wait for it.
static void work(void *job) {
    qn_waves *waves = job;
    qn_mutex_lock(&waves->lock);
    run_tasks(waves, false);
    if (waves->next_task < waves->tasks.count) {
        qn_mutex_unlock(&waves->lock);
        for (int looks = 0; looks < QN_LOOKS_BEFORE_SLEEP; looks++) {
            if (qn_atomic_load(&waves->attended)) {
                break;
            }
        }
        qn_mutex_lock(&waves->lock);
        run_tasks(waves, false);
    }
    qn_mutex_unlock(&waves->lock);
}

static void await_turn(const qn_world *world) {
    qn_system_part *part = qn_part_of(world);
    qn_waves *waves = part->waves;
    qn_mutex_lock(&waves->lock);
    if (!has_turn(waves, part)) {
        begin_waiting(waves);
        while (!has_turn(waves, part)) {
            if (part->on_stepping_thread) {
                help_or_wait(waves);
            } else {
                qn_condition_wait(&waves->changed, &waves->lock);
            }
        }
        end_waiting(waves);
    }
    qn_mutex_unlock(&waves->lock);
}

static bool run_alone(const qn_world *world, bool (*job)(qn_core *core)) {
    qn_waves *waves = qn_part_of(world)->waves;
    qn_mutex_lock(&waves->lock);
    begin_waiting(waves);
    while (waves->waiting < waves->running) {
        qn_condition_wait(&waves->changed, &waves->lock);
    }
    // Nobody can go on or start without the lock.
    bool done = job(world->core_);
    end_waiting(waves);
    qn_mutex_unlock(&waves->lock);
    return done;
}

// Lists a system's parts for any thread to take. Without the memory for that, it is pinned to the
// stepping thread.
static void offer_parts(qn_waves *waves, qn_system *system) {
    system->pinned = system->desc.main_thread || system->parts_take_turns ||
                     !qn_reserve(&waves->core->store.heap, &waves->tasks,
                                 (size_t)waves->tasks.count + system->part_count);
    if (system->pinned) {
        return;
    }
    for (uint32_t i = 0; i < system->part_count; i++) {
        waves->tasks.items[waves->tasks.count++] = system->parts.items[i];
    }
}

// Gets a wave's systems ready, and returns how many other threads could be kept busy.
static uint32_t begin_wave(qn_waves *waves, uint32_t wave) {
    assert(waves->running == 0 && waves->waiting == 0);
    waves->tasks.count = 0;
    waves->next_task = 0;
    waves->free_tasks = 0;
    waves->attended = 0;
    bool any_pinned = false;
    bool held_up = false;
    for (uint32_t i = 0; i < waves->turn_count; i++) {
        qn_system *system = waves->turns[i].system;
        system->pinned = false;
        if (waves->turns[i].wave != wave) {
            held_up |= waves->turns[i].wave > wave;
            continue;
        }
        // It may have been run early, in whole or in part.
        if (!system->begun) {
            begin_system(waves, system);
        }
        offer_parts(waves, system);
        any_pinned |= system->pinned && system->part_count > 0;
        // A part that awaits its turn needs the stepping thread only if something before it in the
        // schedule is pinned, or is in a later wave.
        if (!held_up && !any_pinned) {
            waves->free_tasks = waves->tasks.count;
        }
    }
    // Without pinned parts to run, the stepping thread takes a task itself.
    uint32_t for_others = waves->tasks.count;
    if (!any_pinned && for_others > 0) {
        for_others--;
    }
    return QN_MIN(waves->core->schedule.threads - 1, for_others);
}

// The stepping thread's share of a wave. It stays until the end, since others may need its help.
static void work_on_stepping_thread(qn_waves *waves) {
    qn_mutex_lock(&waves->lock);
    qn_atomic_store(&waves->attended, 1);
    for (uint32_t i = 0; i < waves->turn_count; i++) {
        const qn_system *system = waves->turns[i].system;
        if (!system->pinned) {
            continue;
        }
        for (uint32_t j = 0; j < system->part_count; j++) {
            run_part(waves, system->parts.items[j], true);
        }
    }
    run_tasks(waves, true);
    if (waves->running > 0) {
        qn_mutex_unlock(&waves->lock);
        for (int looks = 0; looks < QN_LOOKS_BEFORE_SLEEP; looks++) {
            if (qn_atomic_load(&waves->running) == 0 || qn_atomic_load(&waves->waiting) > 0) {
                break;
            }
        }
        qn_mutex_lock(&waves->lock);
    }
    while (waves->running > 0) {
        if (waves->waiting > 0) {
            help_or_wait(waves);
        } else {
            qn_condition_wait(&waves->changed, &waves->lock);
        }
    }
    qn_mutex_unlock(&waves->lock);
}

static void run_wave(qn_waves *waves, uint32_t wave) {
    qn_core *core = waves->core;
    uint32_t helpers = begin_wave(waves, wave);
    core->root.mode_ = QN_MODE_LOCKED;
    if (helpers == 0) {
        work_on_stepping_thread(waves);
    } else {
        // The lock's being set is also what tells the change stamps that they are shared.
        core->store.heap.lock = &waves->heap_lock;
        const qn_jobs *jobs = &waves->jobs;
        void *started = jobs->start(work, waves, helpers, jobs->context);
        work_on_stepping_thread(waves);
        jobs->finish(started, jobs->context);
        core->store.heap.lock = NULL;
    }
    core->root.mode_ = core->calls.rest_mode;
}

void qn_waves_run(qn_waves *waves, const qn_turn *turns, uint32_t count, double dt, bool timed) {
    waves->turns = turns;
    waves->turn_count = count;
    waves->dt = dt;
    waves->timed = timed;
    waves->first_turn = 0;
    waves->first_part = 0;
    uint32_t wave_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        turns[i].system->begun = false;
        wave_count = QN_MAX(wave_count, turns[i].wave + 1);
    }
    for (uint32_t wave = 0; wave < wave_count; wave++) {
        run_wave(waves, wave);
    }
}
