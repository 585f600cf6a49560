// Adding, replacing and removing systems.
#include "query/access.h"
#include "schedule/order.h"

enum {
    DEFAULT_GRAIN = 4096
};

static const char separators[] = " \t\r\n,";

static void free_system(qn_core *core, qn_system *system) {
    const qn_heap *heap = &core->store.heap;
    if (system->desc.release != NULL) {
        system->desc.release(system->desc.context);
    }
    for (uint32_t i = 0; i < system->parts.count; i++) {
        qn_queue_free(core, &system->parts.items[i]->queue);
        qn_arena_free(heap, &system->parts.items[i]->loans_arena);
        qn_heap_free(heap, system->parts.items[i]);
    }
    for (size_t i = 0; i < QN_COUNT_OF(system->matchers); i++) {
        if (system->matchers[i] != NULL) {
            qn_matcher_destroy(system->matchers[i]);
        }
    }
    qn_heap_free(heap, system->parts.items);
    qn_heap_free(heap, system->edges.items);
    qn_arena_free(heap, &system->arena);
    qn_heap_free(heap, system);
}

static void free_scheduler(qn_core *core) {
    qn_scheduler *scheduler = core->scheduler;
    const qn_heap *heap = &core->store.heap;
    qn_pool_destroy(heap, scheduler->pool);
    while (scheduler->systems.count > 0) {
        free_system(core, scheduler->systems.items[--scheduler->systems.count]);
    }
    for (qn_schedule *schedule = &scheduler->schedules, *next; schedule != NULL; schedule = next) {
        next = schedule->next;
        qn_heap_free(heap, schedule->turns.items);
        qn_heap_free(heap, schedule->name);
        qn_heap_free(heap, schedule == &scheduler->schedules ? NULL : schedule);
    }
    qn_mutex_destroy(&scheduler->lock);
    qn_heap_free(heap, scheduler->systems.items);
    qn_heap_free(heap, scheduler->tasks.items);
    qn_heap_free(heap, scheduler);
    core->scheduler = NULL;
}

static qn_scheduler *make_scheduler(qn_core *core) {
    const qn_heap *heap = &core->store.heap;
    if (core->scheduler != NULL) {
        return core->scheduler;
    }
    qn_scheduler *scheduler = qn_heap_zeroed(heap, 1, sizeof *scheduler);
    if (scheduler == NULL || !qn_mutex_init(&scheduler->lock)) {
        qn_heap_free(heap, scheduler);
        return NULL;
    }
    scheduler->core = core;
    scheduler->jobs = core->jobs;
    core->scheduler = scheduler;
    if (core->threads > 1 && core->jobs.start == NULL) {
        scheduler->pool = qn_pool_create(heap, core->threads - 1);
        scheduler->jobs = qn_pool_jobs(scheduler->pool);
        if (scheduler->pool == NULL) {
            free_scheduler(core);
        }
    }
    core->free_scheduler = core->scheduler == NULL ? NULL : free_scheduler;
    return core->scheduler;
}

qn_schedule *qn_scheduler_find(qn_scheduler *scheduler, const char *name) {
    qn_schedule *schedule = scheduler == NULL ? NULL : &scheduler->schedules;
    while (name != NULL && name[0] != '\0' && schedule != NULL &&
           (schedule->name == NULL || strcmp(schedule->name, name) != 0)) {
        schedule = schedule->next;
    }
    return schedule;
}

qn_schedule *qn_scheduler_need(const qn_world *world, const char *name) {
    qn_scheduler *scheduler = make_scheduler(world->core_);
    qn_schedule *found = qn_scheduler_find(scheduler, name);
    if (scheduler == NULL) {
        qn_report_memory(world);
    } else if (found == NULL) {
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

void qn_scheduler_tidy(qn_scheduler *scheduler) {
    if (!scheduler->any_retired || scheduler->core->steps > 0) {
        return;
    }
    scheduler->any_retired = false;
    for (uint32_t i = 0; i < scheduler->systems.count;) {
        qn_system *system = scheduler->systems.items[i];
        if (system->retired) {
            qn_erase(&scheduler->systems, i);
            free_system(scheduler->core, system);
        } else {
            i++;
        }
    }
}

static uint32_t find_system(const qn_scheduler *scheduler, const char *name) {
    for (uint32_t i = 0; scheduler != NULL && i < scheduler->systems.count; i++) {
        const qn_system *system = scheduler->systems.items[i];
        if (!system->retired && strcmp(system->desc.name, name) == 0) {
            return i;
        }
    }
    return QN_NO_INDEX;
}

static qn_system *need_system(const qn_world *world, const char *name) {
    const qn_scheduler *scheduler = world->core_->scheduler;
    if (qn_need_stepping_thread(world, "change a system") != QN_OK) {
        return NULL;
    }
    name = name == NULL ? "" : name;
    uint32_t place = find_system(scheduler, name);
    if (place != QN_NO_INDEX) {
        return scheduler->systems.items[place];
    }
    qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
    for (uint32_t i = 0; scheduler != NULL && i < scheduler->systems.count; i++) {
        if (!scheduler->systems.items[i]->retired) {
            qn_suggestion_offer(&suggestion, scheduler->systems.items[i]->desc.name);
        }
    }
    qn_error_unknown(qn_error_of(world), "system", &suggestion);
    qn_report(world);
    return NULL;
}

static qn_status check_parallel(const qn_world *world, const qn_system *system, size_t number) {
    const qn_matcher *m = system->matchers[number];
    for (uint32_t i = 0; i < m->program.accesses.count; i++) {
        const qn_access *access = &m->program.accesses.items[i];
        const char *why = NULL;
        if (access->writes && access->where == QN_OF_RESOURCE) {
            why = "writes the resource";
        } else if (access->writes && number > 0) {
            why = "is not its first, and writes";
        } else if (access->where == QN_OF_ANYONE &&
                   qn_program_writes_own(&m->program, access->info)) {
            why = "both writes, and reads from other entities,";
        }
        if (why != NULL) {
            return qn_fail(world, QN_ERROR_CONFLICT,
                           "the system '%s' cannot be parallel: its query \"%s\" %s %s",
                           system->desc.name, m->text, why,
                           access->info == NULL ? "*" : access->info->name);
        }
    }
    return QN_OK;
}

qn_status qn_system_check(const qn_world *world, const qn_system *system) {
    for (size_t i = 0; i < QN_WHEN; i++) {
        const qn_matcher *a = system->matchers[i];
        if (a != NULL && system->desc.parallel && check_parallel(world, system, i) != QN_OK) {
            return QN_ERROR_CONFLICT;
        }
        for (size_t j = i + 1; a != NULL && j < QN_WHEN; j++) {
            const qn_matcher *b = system->matchers[j];
            const char *name =
                b == NULL ? NULL : qn_programs_conflict(a->core, &a->program, &b->program);
            if (name != NULL) {
                return qn_fail(world, QN_ERROR_CONFLICT,
                               "in the system '%s', the queries \"%s\" and \"%s\" conflict over %s",
                               system->desc.name, a->text, b->text, name);
            }
        }
    }
    return QN_OK;
}

static qn_status check_desc(const qn_world *world, const qn_system_desc *desc) {
    if (desc == NULL || desc->name == NULL || desc->name[0] == '\0' ||
        strpbrk(desc->name, separators) != NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "a system needs a name, without spaces or commas");
    }
    const char *fault = NULL;
    if ((desc->batch == NULL) == (desc->run == NULL)) {
        fault = "needs either `batch` or `run`";
    } else if (desc->batch != NULL && desc->query == NULL) {
        fault = "needs a `query` for its batches";
    } else if (desc->parallel && (desc->run != NULL || desc->exclusive || desc->main_thread)) {
        fault = "cannot be `parallel` as well as `run`, `exclusive` or `main_thread`";
    }
    return fault == NULL
               ? QN_OK
               : qn_fail(world, QN_ERROR_INVALID, "the system '%s' %s", desc->name, fault);
}

static bool add_edges(const qn_heap *heap, qn_system *system, const char *names, bool before) {
    while (names != NULL && *(names += strspn(names, separators)) != '\0') {
        size_t length = strcspn(names, separators);
        qn_edge edge = {qn_arena_string(heap, &system->arena, names, length), before, false};
        if (edge.name == NULL || !qn_push(heap, &system->edges, edge)) {
            return false;
        }
        names += length;
    }
    return true;
}

static qn_status add_queries(qn_world *world, qn_system *system, const qn_system_desc *desc) {
    char label[128];
    qn_writer writer = qn_writer_make(label, sizeof label);
    qn_write_format(&writer,
                    "in the system '%.*s': ", qn_quoted_length(desc->name, strlen(desc->name)),
                    desc->name);
    for (size_t i = 0; i <= QN_WHEN; i++) {
        qn_query_desc query = {.late = desc->late};
        query.text = i == 0 ? desc->query : i == QN_WHEN ? desc->when : desc->more_queries[i - 1];
        if (i == 0) {
            query.sort_by = desc->sort_by;
            query.descending = desc->descending;
            query.parents_first = desc->parents_first;
        }
        if (query.text != NULL) {
            system->matchers[i] = qn_matcher_create(world, &query, label);
            if (system->matchers[i] == NULL) {
                return qn_failure(world);
            }
            system->matchers[i]->of_system = true;
            system->query_count = i < QN_WHEN ? i + 1 : system->query_count;
        }
    }
    return qn_system_check(world, system);
}

static qn_status fill_system(qn_world *world, qn_system *system, const qn_system_desc *desc) {
    const qn_heap *heap = qn_heap_of(world);
    uint32_t grain = desc->grain == 0 ? DEFAULT_GRAIN : QN_MIN(desc->grain, INT32_MAX);
    system->desc = (qn_system_desc){
        .name = qn_arena_string(heap, &system->arena, desc->name, strlen(desc->name)),
        .batch = desc->batch,
        .run = desc->run,
        .context = desc->context,
        .parallel = desc->parallel,
        .grain = (uint32_t)qn_round_up(grain, QN_BLOCK),
        .main_thread = desc->main_thread,
        .exclusive = desc->exclusive,
        .spawns = desc->spawns};
    system->enabled = true;
    system->divided = desc->parallel && !desc->spawns;
    system->checked_revision = qn_store_of(world)->revision;
    if (system->desc.name == NULL || !add_edges(heap, system, desc->before, true) ||
        !add_edges(heap, system, desc->after, false)) {
        return qn_fail_memory(world);
    }
    return add_queries(world, system, desc);
}

// A schedule that is not in the scheduler's list yet.
static qn_schedule *make_schedule(const qn_heap *heap, const char *name) {
    qn_schedule *schedule = qn_heap_zeroed(heap, 1, sizeof *schedule);
    if (schedule != NULL && (schedule->name = qn_heap_string(heap, name)) == NULL) {
        qn_heap_free(heap, schedule);
        return NULL;
    }
    return schedule;
}

static void retire(qn_scheduler *scheduler, qn_system *system) {
    system->retired = true;
    system->schedule->ordered = false;
    scheduler->any_retired = true;
}

// Puts the system into the list, in its namesake's place, unless that makes a cycle.
static qn_status install(qn_world *world, qn_scheduler *scheduler, qn_system *system) {
    if (!qn_reserve(qn_heap_of(world), &scheduler->systems, scheduler->systems.count + 1)) {
        return qn_fail_memory(world);
    }
    qn_system **systems = scheduler->systems.items;
    uint32_t place = find_system(scheduler, system->desc.name);
    qn_system *old = place == QN_NO_INDEX ? NULL : systems[place];
    systems[old != NULL ? place : scheduler->systems.count++] = system;
    qn_status status =
        system->edges.count == 0 && !qn_schedule_has_edges(scheduler, system->schedule)
            ? QN_OK
            : qn_schedule_check_order(world, system->schedule);
    if (status != QN_OK) {
        systems[old != NULL ? place : --scheduler->systems.count] = old;
        return status;
    }
    if (old != NULL) {
        systems[scheduler->systems.count++] = old;
        retire(scheduler, old);
    }
    system->schedule->ordered = false;
    return QN_OK;
}

qn_status qn_system_add(qn_world *world, const qn_system_desc *desc) {
    const qn_heap *heap = qn_heap_of(world);
    if (qn_need_stepping_thread(world, "add a system") != QN_OK ||
        check_desc(world, desc) != QN_OK) {
        return world->core_->root.mode_ == QN_MODE_LOCKED ? QN_ERROR_STATE : QN_ERROR_INVALID;
    }
    qn_scheduler *scheduler = make_scheduler(world->core_);
    qn_system *system = scheduler == NULL ? NULL : qn_heap_zeroed(heap, 1, sizeof *system);
    if (system == NULL) {
        return qn_fail_memory(world);
    }
    qn_schedule *known = qn_scheduler_find(scheduler, desc->schedule);
    system->schedule = known != NULL ? known : make_schedule(heap, desc->schedule);
    qn_status status =
        system->schedule == NULL ? qn_fail_memory(world) : fill_system(world, system, desc);
    status = status == QN_OK ? install(world, scheduler, system) : status;
    if (status != QN_OK) {
        if (known == NULL && system->schedule != NULL) {
            qn_heap_free(heap, system->schedule->name);
            qn_heap_free(heap, system->schedule);
        }
        free_system(world->core_, system);
        return status;
    }
    if (known == NULL) {
        system->schedule->next = scheduler->schedules.next;
        scheduler->schedules.next = system->schedule;
    }
    system->desc.release = desc->release;
    qn_scheduler_tidy(scheduler);
    return QN_OK;
}

qn_status qn_system_remove(qn_world *world, const char *name) {
    qn_system *system = need_system(world, name);
    if (system == NULL) {
        return qn_failure(world);
    }
    retire(world->core_->scheduler, system);
    qn_scheduler_tidy(world->core_->scheduler);
    return QN_OK;
}

qn_status qn_system_enable(qn_world *world, const char *name, bool enabled) {
    qn_system *system = need_system(world, name);
    if (system == NULL) {
        return qn_failure(world);
    }
    system->enabled = enabled;
    system->schedule->has_barred |= system->barred;
    return QN_OK;
}

qn_status qn_system_bind(qn_world *world, const char *system_name, const char *name,
                         qn_scalar value) {
    const qn_system *system = need_system(world, system_name);
    if (system == NULL) {
        return qn_failure(world);
    }
    name = name == NULL ? "" : name + (name[0] == '$');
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
    return found ? QN_OK
                 : qn_fail(world, QN_ERROR_NOT_FOUND, "the system '%s' has no parameter $%s",
                           system->desc.name, name);
}

bool qn_system_at(const qn_world *world, size_t index, qn_system_info *info) {
    const qn_scheduler *scheduler = world->core_->scheduler;
    for (uint32_t i = 0; scheduler != NULL && i < scheduler->systems.count; i++) {
        const qn_system *system = scheduler->systems.items[i];
        if (!system->retired && index-- == 0) {
            *info =
                (qn_system_info){system->desc.name, system->schedule->name, system->enabled,
                                 system->runs,      system->last_seconds,   system->total_seconds};
            return true;
        }
    }
    return false;
}

qn_status qn_system_timing(qn_world *world, bool on) {
    if (qn_need_stepping_thread(world, "switch timing") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_scheduler *scheduler = make_scheduler(world->core_);
    if (scheduler == NULL) {
        return qn_fail_memory(world);
    }
    scheduler->timing = on;
    return QN_OK;
}
