#include "schedule/waves.h"

#include "schedule/part.h"

#include <assert.h>

bool qn_waves_init(qn_waves *waves) {
    if (!qn_mutex_init(&waves->lock)) {
        return false;
    }
    if (!qn_condition_init(&waves->changed)) {
        qn_mutex_destroy(&waves->lock);
        return false;
    }
    return true;
}

void qn_waves_free(const qn_heap *heap, qn_waves *waves) {
    qn_condition_destroy(&waves->changed);
    qn_mutex_destroy(&waves->lock);
    qn_heap_free(heap, (void *)waves->tasks.items);
}

// Only while no part is running, or all that are are held up.
static void begin_system(qn_core *core, qn_system *system, float dt) {
    uint32_t mode = core->root.mode_;
    core->root.mode_ = QN_MODE_DIRECT;
    qn_system_begin(core, system, dt);
    core->root.mode_ = mode;
    system->begun = true;
    for (uint32_t i = 0; i < system->part_count; i++) {
        system->parts.items[i]->progress = QN_PART_READY;
    }
}

// This and all the functions down to `work` are called with the lock held.
static void run_part(qn_waves *waves, qn_system_part *part, bool on_stepping_thread) {
    if (part->progress != QN_PART_READY) {
        return;
    }
    part->progress = QN_PART_RUNNING;
    part->on_stepping_thread = on_stepping_thread;
    qn_atomic_store(&waves->running, waves->running + 1);
    qn_mutex_unlock(&waves->lock);
    qn_part_run(part);
    qn_mutex_lock(&waves->lock);
    qn_atomic_store(&waves->running, waves->running - 1);
    part->progress = QN_PART_DONE;
    qn_condition_wake_all(&waves->changed);
}

static void run_tasks(qn_waves *waves, bool on_stepping_thread) {
    while (waves->next_task < (waves->attended ? waves->tasks.count : waves->free_tasks)) {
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
static void help_or_wait(qn_scheduler *scheduler) {
    qn_waves *waves = &scheduler->waves;
    qn_system *system = first_unfinished(waves);
    if (!system->begun && waves->waiting == waves->running) {
        begin_system(scheduler->core, system, waves->dt);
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
        for (int looks = 0; looks < QN_LOOKS_BEFORE_SLEEP && !qn_atomic_load(&waves->attended);) {
            looks++;
        }
        qn_mutex_lock(&waves->lock);
        run_tasks(waves, false);
    }
    qn_mutex_unlock(&waves->lock);
}

void qn_waves_await_turn(const qn_world *world) {
    qn_system_part *part = (qn_system_part *)world->scope_;
    qn_scheduler *scheduler = world->core_->schedule.scheduler;
    qn_waves *waves = &scheduler->waves;
    qn_mutex_lock(&waves->lock);
    if (!has_turn(waves, part)) {
        begin_waiting(waves);
        while (!has_turn(waves, part)) {
            if (part->on_stepping_thread) {
                help_or_wait(scheduler);
            } else {
                qn_condition_wait(&waves->changed, &waves->lock);
            }
        }
        end_waiting(waves);
    }
    qn_mutex_unlock(&waves->lock);
}

bool qn_waves_run_alone(const qn_world *world, bool (*job)(qn_core *core)) {
    qn_waves *waves = &world->core_->schedule.scheduler->waves;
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

// Lists a system's parts for any thread to take. Without the memory for that, it stays at home.
static void offer_parts(qn_scheduler *scheduler, qn_system *system) {
    qn_waves *waves = &scheduler->waves;
    system->at_home = system->desc.main_thread || system->tangled ||
                      !qn_reserve(&scheduler->core->store.heap, &waves->tasks,
                                  (size_t)waves->tasks.count + system->part_count);
    for (uint32_t i = 0; !system->at_home && i < system->part_count; i++) {
        waves->tasks.items[waves->tasks.count++] = system->parts.items[i];
    }
}

// Gets a wave's systems ready, and returns how many other threads could be kept busy.
static uint32_t begin_wave(qn_scheduler *scheduler, uint32_t wave) {
    qn_waves *waves = &scheduler->waves;
    waves->tasks.count = 0;
    waves->next_task = 0;
    waves->free_tasks = 0;
    waves->attended = 0;
    bool busy_at_home = false;
    bool held_up = false;
    for (uint32_t i = 0; i < waves->turn_count; i++) {
        qn_system *system = waves->turns[i].system;
        system->at_home = false;
        if (waves->turns[i].wave != wave) {
            held_up |= waves->turns[i].wave > wave;
            continue;
        }
        // It may have been run early, in whole or in part.
        if (!system->begun) {
            begin_system(scheduler->core, system, waves->dt);
        }
        offer_parts(scheduler, system);
        busy_at_home |= system->at_home && system->part_count > 0;
        if (!held_up && !busy_at_home) {
            waves->free_tasks = waves->tasks.count;
        }
    }
    uint32_t for_others = waves->tasks.count;
    if (!busy_at_home && for_others > 0) {
        for_others--;
    }
    return QN_MIN(scheduler->core->schedule.threads - 1, for_others);
}

// The stepping thread's share of a wave. It stays until the end, since others may need its help.
static void work_at_home(qn_scheduler *scheduler) {
    qn_waves *waves = &scheduler->waves;
    qn_mutex_lock(&waves->lock);
    qn_atomic_store(&waves->attended, 1);
    for (uint32_t i = 0; i < waves->turn_count; i++) {
        const qn_system *system = waves->turns[i].system;
        for (uint32_t j = 0; system->at_home && j < system->part_count; j++) {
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
            help_or_wait(scheduler);
        } else {
            qn_condition_wait(&waves->changed, &waves->lock);
        }
    }
    qn_mutex_unlock(&waves->lock);
}

static void run_wave(qn_scheduler *scheduler, uint32_t wave) {
    qn_core *core = scheduler->core;
    uint32_t helpers = begin_wave(scheduler, wave);
    core->root.mode_ = QN_MODE_LOCKED;
    core->store.heap.lock = helpers > 0 ? &scheduler->lock : NULL;
    const qn_jobs *jobs = &scheduler->jobs;
    void *started =
        helpers > 0 ? jobs->start(work, &scheduler->waves, helpers, jobs->context) : NULL;
    work_at_home(scheduler);
    if (helpers > 0) {
        jobs->finish(started, jobs->context);
    }
    core->store.heap.lock = NULL;
    core->root.mode_ = QN_MODE_DIRECT;
}

void qn_waves_run(qn_scheduler *scheduler, const qn_turn *turns, uint32_t count, float dt) {
    qn_waves *waves = &scheduler->waves;
    waves->turns = turns;
    waves->turn_count = count;
    waves->dt = dt;
    waves->first_turn = 0;
    waves->first_part = 0;
    uint32_t wave_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        turns[i].system->begun = false;
        wave_count = QN_MAX(wave_count, turns[i].wave + 1);
    }
    for (uint32_t wave = 0; wave < wave_count; wave++) {
        run_wave(scheduler, wave);
    }
}
