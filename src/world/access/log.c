// A reader of the journal, which passes over what others asked for.
//
// A log that is far behind moves its own entries into a backlog, so that it holds up nobody else's.
// Only when the backlog outgrows the world does it give up, and tell its reader so.
#include "world/access/log.h"
#include "world/module_calls.h"
#include "world/shard/shard.h"

#include <assert.h>

enum {
    LEAST_BACKLOG = 64 * 1024,
    // A backlog has space for so many changes of the whole world, or so many of the busiest steps.
    BACKLOG_ROUNDS = 4
};

struct qn_log {
    qn_journal_reader reader; // first, so that its address is the log's
    qn_core *core;
    QN_VECTOR(qn_log_entry) backlog; // older than all that the journal holds for it
    uint32_t backlog_read;
    bool lost; // it has dropped entries, and is yet to say so
    bool (*drain)(void *context);
    void *drain_context;
    bool spawns;
    bool despawns;
    size_t count;
    qn_info *infos[];
};

// The journal takes only the entries that some log wants. `change` is 1 or -1.
static void count_interest(const qn_log *log, int change) {
    qn_store *store = &log->core->store;
    store->journal.spawn_loggers += (uint32_t)(change * log->spawns);
    store->journal.despawn_loggers += (uint32_t)(change * log->despawns);
    for (size_t i = 0; i < log->count; i++) {
        log->infos[i]->loggers += (uint32_t)change;
        qn_store_refresh_info(store, log->infos[i]);
    }
}

static bool wants(const qn_log *log, const qn_log_entry *entry) {
    if (entry->kind == QN_LOG_SPAWN) {
        return log->spawns;
    }
    if (entry->kind == QN_LOG_DESPAWN) {
        return log->despawns;
    }
    for (size_t i = 0; i < log->count; i++) {
        if (log->infos[i]->id == entry->component.id) {
            return true;
        }
    }
    return false;
}

// Moves on past the next entry of the journal that the log wants, and returns it; null at the end.
static const qn_log_entry *next_wanted(const qn_log *log, uint64_t *position) {
    for (const qn_log_entry *next; (next = qn_journal_at(&log->core->store, *position)) != NULL;) {
        ++*position;
        if (wants(log, next)) {
            return next;
        }
    }
    return NULL;
}

// It goes by capacities, which never fall, so it still covers a world that has just been emptied.
static uint64_t backlog_limit(const qn_log *log) {
    const qn_store *store = &log->core->store;
    const qn_journal *journal = &store->journal;
    uint64_t whole_world =
        (uint64_t)store->slots.capacity * (log->spawns + log->despawns + log->count);
    for (size_t i = 0; i < log->count; i++) {
        if (log->infos[i]->links != NULL) {
            whole_world += 2 * (uint64_t)log->infos[i]->links->pool.capacity;
        }
    }
    uint64_t step = journal->busiest_step;
    if (log->core->schedule.steps > 0) {
        step = QN_MAX(step, qn_journal_end(journal) - journal->step_start);
    }
    return LEAST_BACKLOG + BACKLOG_ROUNDS * (whole_world + step);
}

static void free_backlog(qn_log *log) {
    qn_heap_free(&log->core->store.heap, log->backlog.items);
    log->backlog.items = NULL;
    log->backlog.count = 0;
    log->backlog.capacity = 0;
    log->backlog_read = 0;
}

// `more` is how many entries of the journal the log wants.
static bool extend_backlog(qn_log *log, size_t more) {
    if (log->backlog_read > 0) {
        log->backlog.count -= log->backlog_read;
        memmove(log->backlog.items, log->backlog.items + log->backlog_read,
                log->backlog.count * sizeof(qn_log_entry));
        log->backlog_read = 0;
    }
    if (!qn_reserve(&log->core->store.heap, &log->backlog, log->backlog.count + more)) {
        return false;
    }
    for (const qn_log_entry *next; (next = next_wanted(log, &log->reader.position)) != NULL;) {
        assert(log->backlog.count < log->backlog.capacity);
        log->backlog.items[log->backlog.count++] = *next;
    }
    return true;
}

static size_t count_unread(const qn_log *log) {
    size_t count = 0;
    uint64_t position = log->reader.position;
    while (next_wanted(log, &position) != NULL) {
        count++;
    }
    return count;
}

// The journal calls it to be rid of the entries that this log has yet to read.
static bool catch_up(qn_journal_reader *reader) {
    qn_log *log = (qn_log *)reader;
    if (log->drain != NULL) {
        return log->drain(log->drain_context);
    }
    if (!log->lost) {
        size_t more = count_unread(log);
        if (log->backlog.count - log->backlog_read + more <= backlog_limit(log)) {
            return extend_backlog(log, more);
        }
        free_backlog(log);
        log->lost = true;
    }
    reader->position = qn_journal_end(&log->core->store.journal);
    return true;
}

void qn_log_set_drain(qn_log *log, bool (*drain)(void *context), void *context) {
    log->drain = drain;
    log->drain_context = context;
}

// A call claims its entries before it runs observers, so they cannot be let change who reads.
static bool may_change_readers(const qn_world *world, const char *what) {
    if (world->core_->observers.deliveries > 0) {
        qn_fail(world, QN_ERROR_STATE, "cannot %s in an observer", what);
        return false;
    }
    return qn_need_stepping_thread(world, what) == QN_OK;
}

qn_log *qn_log_open(qn_core *core, const qn_log_desc *desc) {
    qn_store *store = &core->store;
    assert(core->observers.deliveries == 0);
    qn_log *log = qn_heap_zeroed(&store->heap, 1, sizeof *log + desc->count * sizeof(void *));
    if (log == NULL || !qn_reserve(&store->heap, &core->logs, core->logs.count + 1) ||
        !qn_journal_add_reader(store, &log->reader)) {
        qn_heap_free(&store->heap, log);
        return NULL;
    }
    log->reader.catch_up = catch_up;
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

qn_log *qn_log_create(qn_world *world, const qn_log_desc *desc) {
    if (!may_change_readers(world, "create a log") ||
        qn_need_whole(world, "create a log") != QN_OK) {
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
    qn_log *log = qn_log_open(world->core_, desc);
    if (log == NULL) {
        qn_report_memory(world);
    }
    return log;
}

void qn_log_close(qn_log *log) {
    qn_core *core = log->core;
    for (uint32_t i = 0; i < core->logs.count; i++) {
        if (core->logs.items[i] == log) {
            qn_erase(&core->logs, i);
        }
    }
    count_interest(log, -1);
    qn_journal_drop_reader(&core->store, &log->reader);
    free_backlog(log);
    qn_heap_free(&core->store.heap, log);
}

void qn_log_destroy(qn_log *log) {
    if (log != NULL && may_change_readers(&log->core->root, "destroy a log")) {
        qn_log_close(log);
    }
}

void qn_logs_stop(qn_core *core) {
    for (uint32_t i = 0; i < core->logs.count; i++) {
        qn_log *log = core->logs.items[i];
        count_interest(log, -1);
        free_backlog(log);
        *log = (qn_log){.reader = log->reader, .core = core};
    }
}

void qn_logs_free(qn_core *core) {
    for (uint32_t i = 0; i < core->logs.count; i++) {
        free_backlog(core->logs.items[i]);
        qn_heap_free(&core->store.heap, core->logs.items[i]);
    }
    qn_heap_free(&core->store.heap, core->logs.items);
}

bool qn_log_fell_behind(const qn_log *log) {
    return log->lost;
}

bool qn_log_next(qn_log *log, qn_log_entry *entry) {
    if (log->lost) {
        // The reader is about to look at the world as it is, so it needs nothing from before now.
        log->lost = false;
        log->reader.position = qn_journal_end(&log->core->store.journal);
        *entry = (qn_log_entry){.kind = QN_LOG_LOST};
        return true;
    }
    if (log->backlog.count > 0) {
        // A backlog is freed as soon as it has been read to its end.
        assert(log->backlog_read < log->backlog.count);
        *entry = log->backlog.items[log->backlog_read++];
        if (log->backlog_read == log->backlog.count) {
            free_backlog(log);
        }
        return true;
    }
    const qn_log_entry *next = next_wanted(log, &log->reader.position);
    if (next != NULL) {
        *entry = *next;
    }
    return next != NULL;
}
