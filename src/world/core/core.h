// A world's state beyond its storage, and the checks that begin every call.
//
// A qn_world is a way into a qn_core. The core's own `root` makes changes at once; the others,
// which systems and loops are handed, queue them.
#ifndef QUOIN_WORLD_CORE_CORE_H
#define QUOIN_WORLD_CORE_CORE_H

#include "base/arena.h"
#include "base/map.h"
#include "base/writer.h"
#include "storage/index/places.h"
#include "storage/links.h"
#include "storage/store.h"
#include "storage/stress.h"
#include "storage/tracking/journal.h"

#include <quoin/quoin.h>

typedef enum qn_mode {
    QN_MODE_DIRECT, // the root, at rest
    QN_MODE_BEHIND, // the same while changes wait in the loops' queue; see loop_queue.h
    QN_MODE_QUEUED, // the root during a call, and between qn_defer_begin and qn_defer_end
    QN_MODE_LOCKED, // the root while systems other than exclusive ones run
    QN_MODE_LOOP,   // of a loop on the stepping thread, or of an exclusive system
    QN_MODE_SYSTEM, // of any other system
} qn_mode;

typedef struct qn_queue {
    qn_arena arena;
    struct qn_command *first;
    struct qn_command *last;
    uint32_t depth; // what the commands that are added now get; see qn_command
} qn_queue;

// The one queue of all loops outside systems and observers; see loop_queue.h.
typedef struct qn_loop_queue {
    qn_queue queue;
    uint32_t round; // changes each time that it is emptied, and is never zero while it is not
    struct qn_write_index *writes;
} qn_loop_queue;

// A world's observers; see observer_list.c.
typedef struct qn_observers {
    uint32_t count;
    uint32_t added_for_enable; // how many of the world's own there are; see enable.h
    uint64_t added;            // ever
    struct qn_observer *newest;
    struct qn_observer *changed; // those whose place in the lists is out of date
    uint32_t changed_count;
    QN_VECTOR(struct qn_observer *) aimed;   // by slot: the first of those of that one entity
    QN_VECTOR(struct qn_observer *) by_name; // a hash table of chains; its `count` is its size
    qn_map listening;                        // from a component and an event to how many hear it
} qn_observers;

// What belongs to one thread of work: the stepping thread, or a running part of a system.
typedef struct qn_scope {
    const char *system;
    float dt;           // of the step that is running
    bool names_indexed; // of a system: the name index is up to date for it
    bool looks_up;      // of a system: it has used that index before
    // Set while other threads may run systems; see schedule/waves.h. The first waits until all that
    // comes before this system has run, and the second calls `job` while nothing else runs.
    void (*await_turn)(const qn_world *world);
    bool (*run_alone)(const qn_world *world, bool (*job)(struct qn_core *core));
    qn_status status; // of a system: its first failure, which the step returns
    // Set while the debug checks are on. Reports a read or write that was not declared.
    void (*check)(const qn_world *world, qn_entity entity, const qn_info *info, bool writes);
    // Likewise. Hears of rows that are handed out for writing without being marked.
    void (*lend)(const qn_world *world, qn_cell first, uint32_t count);
    qn_map *reported; // the mistakes that the handler has heard of; a system's parts share it
    struct qn_spares *spares;
    qn_error error;
} qn_scope;

typedef struct qn_watcher {
    qn_info *info;
    qn_track_kind kind;
} qn_watcher;

// The changes of hidden entities that a query has passed over; see query/run/missed.h.
typedef struct qn_missed_changes {
    qn_map entities; // to a bit for each change term; it never gives up room
    bool look_again; // any of them may have come out of hiding
} qn_missed_changes;

// A query as a reader of changes.
typedef struct qn_reader {
    uint64_t id; // never given twice in a world
    uint32_t *seen;
    qn_missed_changes *missed;
    const qn_watcher *watchers;
    uint32_t watcher_count;
} qn_reader;

typedef struct qn_core {
    qn_store store;
    qn_world root;
    qn_queue queue;     // the root's
    qn_arena scratch;   // for the change that is being made
    uint32_t depth;     // open calls and qn_defer_begins; the root queues unless this is zero
    uint32_t deferrals; // how many of those are qn_defer_begins that the user has yet to end
    uint32_t drains;    // queues that are being applied, one within another
    uint32_t notices;   // events that are being delivered
    uint32_t steps;     // schedules that are running
    uint32_t misused;   // atomic: whether a call on the root has failed while it was locked
    uint32_t max_reactions;
    uint32_t segment_tick;   // the first of those that the running systems were given
    uint64_t deep_reactions; // queued far down the chain that is being applied; see observer.c
    bool ran_away;   // a chain has been cut off since the outermost queue began to be applied
    bool runaway;    // a chain of reactions is being cut off
    bool in_segment; // systems have been given their ticks, so no reader may take a newer one
    bool closing;
    bool switching;     // qn_enable's own change is being made
    bool destroyed;     // only those who retain it keep its memory
    uint32_t retainers; // see qn_world_retain
    bool checks;

    uint32_t rest_mode; // the root's between calls: QN_MODE_DIRECT or QN_MODE_BEHIND
    qn_queue *ambient;  // the running exclusive system's, which loops within it share
    qn_loop_queue loops;

    qn_info *name;
    qn_info *child_of;
    qn_info *is_resource;
    qn_info *disabled;
    struct qn_name_index *name_index;
    qn_observers observers;
    QN_VECTOR(qn_log *) logs;
    const struct qn_checkpoint_hooks *checkpoint_hooks; // null until a checkpoint is taken
    struct qn_history *history;                         // the checkpoints
    QN_VECTOR(qn_entity) gathered;                      // see qn_gather_owned
    QN_VECTOR(qn_entity) gather_stack;
    QN_VECTOR(qn_entity) doomed; // the sources that a splice drops and despawns

    // The folders below this one keep their state here, and leave a way to free it.
    struct qn_matcher *queries;
    void (*free_queries)(struct qn_core *core);
    uint64_t queries_made;
    void (*each_system_reader)(struct qn_core *core,
                               void (*visit)(const qn_reader *reader, void *context),
                               void *context);
    struct qn_scheduler *scheduler;
    void (*free_scheduler)(struct qn_core *core);
    uint32_t threads;
    qn_jobs jobs;
    struct qn_attachment *attachments; // see origin.h

    qn_error_handler on_error;
    qn_map reported;
    qn_scope scope;
} qn_core;

QN_INLINE qn_store *qn_store_of(const qn_world *world) {
    return &world->core_->store;
}

// The store is the core's first member.
QN_INLINE qn_core *qn_core_of(qn_store *store) {
    return (qn_core *)store;
}

QN_INLINE const qn_heap *qn_heap_of(const qn_world *world) {
    return &world->core_->store.heap;
}

QN_INLINE qn_error *qn_error_of(const qn_world *world) {
    return &world->scope_->error;
}

// Whether changes through this world are made at once.
QN_INLINE bool qn_is_at_rest(const qn_world *world) {
    return world->mode_ <= QN_MODE_BEHIND;
}

// What a write through this world is stamped with. A loop over a query with change terms has a tick
// of its own, so as not to see its own writes, until another reader starts who would miss them.
QN_INLINE uint32_t qn_write_tick(const qn_world *world) {
    const qn_store *store = qn_store_of(world);
    bool own =
        world->mode_ == QN_MODE_SYSTEM ||
        (world->tick_ + 1 == store->tick && world->tick_ != 0 && world->era_ == store->ticks.era);
    return own ? world->tick_ : store->tick;
}

// Tells the error handler of the error that stands in qn_error_of, and returns its status.
QN_COLD qn_status qn_report(const qn_world *world);

// As qn_fail, for a mistake in a program, which it may make for every row of every step. The error
// handler hears only of the first in a system, or outside systems, that has this `place`. That is
// a hash of whatever tells one mistake from another.
QN_COLD qn_status qn_fail_once(const qn_world *world, uint64_t place, qn_status status,
                               const char *format, ...) QN_PRINTF(4, 5);

QN_COLD qn_status qn_report_memory(const qn_world *world);
QN_COLD qn_status qn_report_dead(const qn_world *world, qn_entity entity);
QN_COLD void qn_report_component(const qn_world *world, qn_component component, size_t size,
                                 bool relation);

QN_INLINE qn_status qn_fail_memory(const qn_world *world) {
    qn_report_memory(world);
    return QN_ERROR_MEMORY;
}

// The status of the failure that was just reported. The root keeps none while systems run.
QN_INLINE qn_status qn_failure(const qn_world *world) {
    qn_status status = world->mode_ == QN_MODE_LOCKED ? QN_ERROR_STATE : qn_error_of(world)->status;
    return status == QN_OK ? QN_ERROR_INVALID : status;
}

// For a call that is given no size.
#define QN_ANY_SIZE SIZE_MAX

// Each of these gives null, and reports why, unless all is in order.
QN_INLINE qn_info *qn_need_info(const qn_world *world, qn_component component, size_t size,
                                bool relation) {
    qn_info *info = qn_store_info(qn_store_of(world), component);
    if (QN_LIKELY(info != NULL && (size == QN_ANY_SIZE || size == info->size) &&
                  relation == (info->links != NULL))) {
        return info;
    }
    qn_report_component(world, component, size, relation);
    return NULL;
}

QN_INLINE qn_info *qn_need_component(const qn_world *world, qn_component component, size_t size) {
    return qn_need_info(world, component, size, false);
}

QN_INLINE qn_info *qn_need_relation(const qn_world *world, qn_component relation, size_t size) {
    return qn_need_info(world, relation, size, true);
}

// A component or a relation.
qn_info *qn_need_registered(const qn_world *world, qn_component component);

// A component that users may add and remove.
QN_INLINE qn_info *qn_need_settable(const qn_world *world, qn_component component, size_t size) {
    qn_info *info = qn_need_component(world, component, size);
    if (QN_UNLIKELY(info == world->core_->is_resource)) {
        qn_fail(world, QN_ERROR_INVALID, "only the world adds and removes IsResource");
        return NULL;
    }
    return info;
}

QN_INLINE qn_record_ *qn_need_alive(const qn_world *world, qn_entity entity) {
    qn_record_ *record = qn_store_record(qn_store_of(world), entity);
    if (QN_UNLIKELY(record == NULL)) {
        qn_report_dead(world, entity);
    }
    return record;
}

// Refuses to do `what` while systems other than exclusive ones run.
qn_status qn_need_stepping_thread(const qn_world *world, const char *what);

// Refuses to do `what` unless `world` makes changes at once, and applies what loops have left.
qn_status qn_need_direct(const qn_world *world, const char *what);

// The same, and also during a step and while a queue is being applied.
qn_status qn_need_rest(const qn_world *world, const char *what);

QN_INLINE void qn_check_access(const qn_world *world, qn_entity entity, const qn_info *info,
                               bool writes) {
    if (QN_UNLIKELY(world->scope_->check != NULL)) {
        world->scope_->check(world, entity, info, writes);
    }
}

typedef struct qn_mention {
    char text[128];
} qn_mention;

// An entity for a message, with its name if it has one: qn_mention_of(world, entity).text.
qn_mention qn_mention_of(const qn_world *world, qn_entity entity);

// The same for the entity that a value belongs to; of a link's data, the source.
qn_entity qn_cell_owner(const qn_world *world, qn_cell cell);
qn_mention qn_mention_owner(const qn_world *world, qn_cell cell);

#endif
