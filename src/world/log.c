// A reader of the journal, which passes over what others asked for.
#include "world/log.h"

struct qn_log {
    qn_core *core;
    uint64_t position;
    bool spawns;
    bool despawns;
    size_t count;
    qn_info *infos[];
};

static void count_interest(const qn_log *log, int change) {
    qn_store *store = &log->core->store;
    store->journal.spawn_loggers += (uint32_t)(change * log->spawns);
    store->journal.despawn_loggers += (uint32_t)(change * log->despawns);
    for (size_t i = 0; i < log->count; i++) {
        log->infos[i]->loggers += (uint32_t)change;
        qn_store_refresh_info(store, log->infos[i]);
    }
}

// A call claims its entries before it runs observers, so they cannot be let change who reads.
static bool may_change_readers(const qn_world *world, const char *what) {
    if (world->core_->notices > 0) {
        qn_fail(world, QN_ERROR_STATE, "cannot %s in an observer", what);
        return false;
    }
    return qn_need_stepping_thread(world, what) == QN_OK;
}

qn_log *qn_log_create(qn_world *world, const qn_log_desc *desc) {
    qn_core *core = world->core_;
    qn_store *store = &core->store;
    if (!may_change_readers(world, "create a log")) {
        return NULL;
    }
    if (desc == NULL || (desc->count > 0 && desc->components == NULL)) {
        qn_fail(world, QN_ERROR_INVALID, "a log needs to be told what to report");
        return NULL;
    }
    for (size_t i = 0; i < desc->count; i++) {
        if (qn_need_registered(world, desc->components[i]) == NULL) {
            return NULL;
        }
    }
    qn_log *log = qn_heap_zeroed(&store->heap, 1, sizeof *log + desc->count * sizeof(void *));
    if (log == NULL || !qn_reserve(&store->heap, &core->logs, core->logs.count + 1) ||
        !qn_journal_add_reader(store, &log->position)) {
        qn_heap_free(&store->heap, log);
        qn_report_memory(world);
        return NULL;
    }
    log->core = core;
    log->spawns = desc->spawns;
    log->despawns = desc->despawns;
    for (; log->count < desc->count; log->count++) {
        log->infos[log->count] = qn_store_info(store, desc->components[log->count]);
    }
    count_interest(log, 1);
    core->logs.items[core->logs.count++] = log;
    return log;
}

void qn_log_destroy(qn_log *log) {
    if (log == NULL || !may_change_readers(&log->core->root, "destroy a log")) {
        return;
    }
    qn_core *core = log->core;
    for (uint32_t i = 0; i < core->logs.count; i++) {
        if (core->logs.items[i] == log) {
            qn_erase(&core->logs, i);
        }
    }
    count_interest(log, -1);
    qn_journal_drop_reader(&core->store, &log->position);
    qn_heap_free(&core->store.heap, log);
}

void qn_logs_stop(qn_core *core) {
    for (uint32_t i = 0; i < core->logs.count; i++) {
        qn_log *log = core->logs.items[i];
        count_interest(log, -1);
        *log = (qn_log){.core = core, .position = log->position};
    }
}

void qn_logs_free(qn_core *core) {
    for (uint32_t i = 0; i < core->logs.count; i++) {
        qn_heap_free(&core->store.heap, core->logs.items[i]);
    }
    qn_heap_free(&core->store.heap, core->logs.items);
}

static bool wants(const qn_log *log, const qn_log_entry *entry) {
    if (entry->kind == QN_LOG_SPAWN || entry->kind == QN_LOG_DESPAWN) {
        return entry->kind == QN_LOG_SPAWN ? log->spawns : log->despawns;
    }
    for (size_t i = 0; i < log->count; i++) {
        if (log->infos[i]->id == entry->component.id) {
            return true;
        }
    }
    return false;
}

bool qn_log_next(qn_log *log, qn_log_entry *entry) {
    for (const qn_log_entry *next;
         (next = qn_journal_at(&log->core->store, log->position)) != NULL;) {
        log->position++;
        if (wants(log, next)) {
            *entry = *next;
            return true;
        }
    }
    return false;
}
