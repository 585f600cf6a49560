#include "schedule/scheduler.h"

static void free_scheduler(qn_core *core) {
    qn_scheduler *scheduler = core->schedule.scheduler;
    const qn_heap *heap = &core->store.heap;
    qn_thread_pool_destroy(heap, scheduler->pool);
    qn_holdings_tidy(core, &scheduler->holdings, true);
    while (scheduler->systems.count > 0) {
        // A `release` must not find a freed system by its name.
        scheduler->by_name.count = 0;
        qn_system_destroy(core, scheduler->systems.items[--scheduler->systems.count]);
    }
    while (scheduler->modules.count > 0) {
        qn_module *module = scheduler->modules.items[--scheduler->modules.count];
        module->retired = true;
        qn_module_let_go(core, module);
    }
    qn_map_free(heap, &scheduler->mentions);
    qn_heap_free(heap, scheduler->timers.items);
    qn_heap_free(heap, scheduler->states.items);
    qn_heap_free(heap, scheduler->holdings.items);
    qn_heap_free(heap, (void *)scheduler->modules.items);
    qn_heap_free(heap, (void *)scheduler->by_name.items);
    qn_heap_free(heap, scheduler->schedules.turns.items);
    while (scheduler->schedules.next != NULL) {
        qn_schedule *named = scheduler->schedules.next;
        scheduler->schedules.next = named->next;
        qn_heap_free(heap, named->turns.items);
        qn_heap_free(heap, named);
    }
    qn_heap_free(heap, scheduler->systems.items);
    qn_waves_free(&scheduler->waves);
    qn_heap_free(heap, scheduler);
    core->schedule.scheduler = NULL;
}

qn_scheduler *qn_scheduler_make(qn_core *core) {
    const qn_heap *heap = &core->store.heap;
    if (core->schedule.scheduler != NULL) {
        return core->schedule.scheduler;
    }
    qn_scheduler *scheduler = qn_heap_zeroed(heap, 1, sizeof *scheduler);
    if (scheduler == NULL || !qn_waves_init(&scheduler->waves, core)) {
        qn_heap_free(heap, scheduler);
        return NULL;
    }
    scheduler->core = core;
    core->schedule.scheduler = scheduler;
    if (core->schedule.threads > 1 && core->schedule.jobs.start == NULL) {
        scheduler->pool = qn_thread_pool_create(heap, core->schedule.threads - 1);
        if (scheduler->pool == NULL) {
            free_scheduler(core);
            return NULL;
        }
        scheduler->waves.jobs = qn_thread_pool_jobs(scheduler->pool);
    }
    core->schedule.free_scheduler = free_scheduler;
    return scheduler;
}

qn_schedule *qn_schedule_create(const qn_heap *heap, const char *name) {
    size_t size = strlen(name) + 1;
    qn_schedule *schedule = qn_heap_zeroed(heap, 1, sizeof *schedule + size);
    if (schedule != NULL) {
        schedule->name = memcpy(schedule + 1, name, size);
    }
    return schedule;
}

qn_schedule *qn_scheduler_find(qn_scheduler *scheduler, const char *name) {
    if (name == NULL || name[0] == '\0') {
        return &scheduler->schedules;
    }
    for (qn_schedule *named = scheduler->schedules.next; named != NULL; named = named->next) {
        if (strcmp(named->name, name) == 0) {
            return named;
        }
    }
    return NULL;
}

qn_schedule *qn_scheduler_need(const qn_world *world, const char *name) {
    qn_scheduler *scheduler = qn_scheduler_make(world->core_);
    if (scheduler == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    qn_schedule *found = qn_scheduler_find(scheduler, name);
    if (found == NULL) {
        qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
        for (const qn_schedule *other = scheduler->schedules.next; other != NULL;
             other = other->next) {
            qn_suggestion_offer(&suggestion, other->name);
        }
        qn_error_unknown(qn_error_of(world), "schedule", &suggestion);
        qn_report(world);
    }
    return found;
}

void qn_scheduler_outdate(qn_scheduler *scheduler) {
    for (qn_schedule *each = &scheduler->schedules; each != NULL; each = each->next) {
        each->ordered = false;
    }
}
