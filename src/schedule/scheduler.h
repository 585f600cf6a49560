// Systems, and the schedules that they are run in.
//
// A schedule's systems stand in one order. Sync points cut it into segments, at whose ends the
// queues are applied. Within a segment, each system is in the first wave after all the earlier ones
// that it conflicts with, and the systems of a wave may run side by side.
#ifndef QUOIN_SCHEDULE_SCHEDULER_H
#define QUOIN_SCHEDULE_SCHEDULER_H

#include "query/run/run.h"
#include "schedule/pool.h"
#include "world/command/queue.h"

typedef struct qn_system qn_system;
typedef struct qn_schedule qn_schedule;

// Rows that were handed out unmarked, and a copy of them; see checks.c.
typedef struct qn_loan {
    struct qn_loan *next;
    qn_cell first;
    uint32_t count;
    char *before;
} qn_loan;

typedef enum qn_progress {
    QN_PART_READY,
    QN_PART_RUNNING,
    QN_PART_DONE,
} qn_progress;

// What one thread runs of a system: all of it, or one share of a parallel one. Each has a queue of
// its own, so the order of what is queued does not depend on the threads.
typedef struct qn_system_part {
    qn_scope scope;
    qn_system *system;
    uint32_t number;
    qn_share share;
    qn_world world;
    qn_queue queue;
    qn_query queries[QN_MAX_SYSTEM_QUERIES];
    const qn_iter *it; // of a divided system, while it runs
    qn_status status;  // of its iterator
    qn_progress progress;
    bool on_stepping_thread;
    double seconds;
    qn_arena loans_arena;
    qn_loan *loans;
} qn_system_part;

// A name in `before` or `after`.
typedef struct qn_edge {
    const char *name;
    bool before;
    bool settled; // the system was found once, or its lack has been reported
} qn_edge;

struct qn_system {
    qn_system_desc desc; // of its texts, only the name is kept
    qn_schedule *schedule;
    qn_matcher *matchers[QN_MAX_SYSTEM_QUERIES + 1]; // the last is `when`; any may be null
    size_t query_count;                              // up to the last that it has, `when` aside
    QN_VECTOR(qn_edge) edges;
    bool enabled;
    bool retired; // removed, but perhaps still in a schedule that is running
    bool divided;
    bool tangled; // its parts read what they write of each other's tables, and so take turns
    bool barred;  // since components changed, its queries no longer bind, or conflict
    uint64_t checked_revision;
    qn_map reported; // see qn_fail_once

    uint32_t index;   // scratch for ordering
    uint32_t tick;    // of the run that is under way
    qn_status status; // of getting that run ready
    bool begun;       // in this segment, on several threads
    bool at_home;     // in this wave, its parts are not offered to other threads
    uint32_t part_count;
    QN_VECTOR(qn_system_part *) parts;

    uint64_t runs;
    double last_seconds;
    double total_seconds;
    qn_arena arena;
};

enum {
    QN_WHEN = QN_MAX_SYSTEM_QUERIES
};

typedef struct qn_turn {
    qn_system *system;
    uint32_t segment;
    uint32_t wave; // counted within the segment
} qn_turn;

struct qn_schedule {
    qn_schedule *next;
    const char *name; // null for the default one
    QN_VECTOR(qn_turn) turns;
    bool ordered;
    bool has_barred; // a system that cannot run, which each step tries again and reports
    bool running;
    uint64_t revision; // of the components, and
    uint64_t watching; // of who keeps stamps, when it was ordered
};

QN_INLINE qn_system_info qn_system_describe(const qn_system *system) {
    return (qn_system_info){system->desc.name, system->schedule->name, system->enabled,
                            system->runs,      system->last_seconds,   system->total_seconds};
}

// A segment that is running on several threads; see waves.h. The lock guards all that follows it,
// and each part's `progress`. The counts are also looked at without it, as a hint.
typedef struct qn_waves {
    const qn_turn *turns;
    uint32_t turn_count;
    float dt;
    qn_mutex lock;
    qn_condition changed;
    QN_VECTOR(qn_system_part *) tasks; // the parts of this wave that any thread may run
    uint32_t next_task;
    uint32_t free_tasks; // how many of them cannot be held up by what the stepping thread must run
    uint32_t attended;   // whether that thread has come back from starting the others
    uint32_t running;    // parts that have started and not ended,
    uint32_t waiting;    // and those of them that are held up
    uint32_t first_turn; // all before this part of this turn has ended
    uint32_t first_part;
} qn_waves;

typedef struct qn_scheduler {
    qn_core *core;
    QN_VECTOR(qn_system *) systems; // in the order added
    qn_schedule schedules;          // the default one, and the others after it
    bool any_retired;
    bool timing;
    qn_pool *pool;
    qn_jobs jobs;
    qn_mutex lock; // for the allocator and the error handler
    qn_waves waves;
} qn_scheduler;

// The world's scheduler, which is made when it is first needed. Null if memory runs out.
qn_scheduler *qn_scheduler_make(qn_core *core);

// A named schedule that is not in the scheduler's list yet. It is one block of the heap.
qn_schedule *qn_schedule_create(const qn_heap *heap, const char *name);

// Null if it does not exist. Null and "" are the default one.
qn_schedule *qn_scheduler_find(qn_scheduler *scheduler, const char *name);

// The same, with a report.
qn_schedule *qn_scheduler_need(const qn_world *world, const char *name);

// Frees the systems that were removed, unless a step is running.
void qn_scheduler_tidy(qn_scheduler *scheduler);

#endif
