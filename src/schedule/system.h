// One system and its parts: making it from its descriptor, and checking its queries against each
// other.
//
// A set is a system too, one without a callback. Its turn comes just before its members', and only
// tests its conditions, so `when` is ordered against other systems like any query.
#ifndef QUOIN_SCHEDULE_SYSTEM_H
#define QUOIN_SCHEDULE_SYSTEM_H

#include "query/run/run.h"
#include "schedule/state/state_list.h"
#include "schedule/system_lists.h"
#include "world/command/queue.h"
#include "world/module/ownership.h"

typedef struct qn_system qn_system;

// Rows that were handed out unmarked, and a copy of them; see checks.c.
typedef struct qn_row_copy {
    struct qn_row_copy *next;
    qn_cell first;
    uint32_t count;
    char *before;
} qn_row_copy;

typedef enum qn_part_progress {
    QN_PART_READY,
    QN_PART_RUNNING,
    QN_PART_DONE,
} qn_part_progress;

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
    const qn_iter *it;      // of a divided system, while it runs
    qn_status status;       // of its iterator
    struct qn_waves *waves; // once it has been begun for several threads
    qn_part_progress progress;
    bool on_stepping_thread;
    double seconds;
    qn_arena copies_arena;
    qn_row_copy *copies;
} qn_system_part;

// The part whose world this is. A part's scope is its first member.
QN_INLINE qn_system_part *qn_part_of(const qn_world *world) {
    return (qn_system_part *)world->scope_;
}

// A name in `before` or `after`.
typedef struct qn_edge {
    const char *name;
    uint64_t id; // its hash
    bool before;
    bool settled; // the system was found once, or its lack has been reported
} qn_edge;

struct qn_system {
    qn_system_desc desc;   // of its texts, only the name, the set and the states are kept
    uint64_t id;           // the hash of its name
    qn_system *next_named; // see roster.h
    qn_ownership ownership;
    struct qn_schedule *schedule;
    qn_matcher *matchers[QN_MAX_SYSTEM_QUERIES + 1]; // the last is `when`; any may be null
    uint64_t used_matchers;                          // a bit for each that is not null
    size_t query_count;                              // up to the last that it has, `when` aside
    QN_VECTOR(qn_edge) edges;
    QN_VECTOR(const qn_info *) searched; // see searches.h
    bool guarded; // something other than its queries may keep it from running
    bool enabled;
    bool retired;          // removed, but perhaps still in a schedule that is running
    bool divided;          // it runs in parts, each with a share of its first query
    bool parts_take_turns; // they read what they write of each other's tables
    bool cannot_run;       // since components changed, its queries no longer bind, or conflict
    uint64_t checked_revision;
    qn_map reported; // see qn_fail_once

    uint32_t index;   // scratch for ordering
    uint32_t tick;    // of the run that is under way
    qn_status status; // of getting that run ready
    bool begun;       // in this segment, on several threads
    bool pinned;      // in this wave, its parts are not offered to other threads
    uint32_t part_count;
    QN_VECTOR(qn_system_part *) parts;

    // Only one that is `guarded` uses these; see gate.h.
    bool is_set;
    qn_system *set; // null if it names none, or none has that name
    uint32_t depth; // how many sets it lies in
    bool stranded;  // a set that it lies in is missing
    QN_VECTOR(qn_state_value) state_values;
    const qn_state_list *states; // that those refer to; null if it names none
    double period;               // of its timer, or zero
    bool fixed;
    uint32_t max_passes;
    bool runs_alone; // a set that is being run by itself

    // What came of its last turn.
    qn_skip skip;
    bool open;         // its members may run,
    uint32_t passes;   // so often if it is fixed,
    double members_dt; // and with this
    bool timer_moved;
    double timer_left;

    uint64_t dropped_passes;
    uint64_t runs;
    double last_seconds;
    double total_seconds;
    qn_arena arena;
};

enum {
    QN_WHEN = QN_MAX_SYSTEM_QUERIES
};

QN_INLINE bool qn_system_is_present(const qn_system *system) {
    return !system->retired && system->ownership.aside_in == 0;
}

// Whether neither it nor its module is switched off.
QN_INLINE bool qn_system_is_on(const qn_system *system) {
    return system->enabled && qn_module_switched_off(system->ownership.module) == NULL;
}

QN_INLINE const char *qn_system_noun(const qn_system *system) {
    return system->is_set ? "set" : "system";
}

// Moves `*names` to the next of a list of names, and returns its length; zero after the last.
size_t qn_next_name(const char **names);

// A system that is in no schedule and has no `release` or states yet, or null after reporting why
// not. With `set` it is a set, which has that for what `desc` cannot say.
qn_system *qn_system_create(qn_world *world, const qn_system_desc *desc,
                            const qn_system_lists *lists, const qn_system_set_desc *set);
void qn_system_destroy(qn_core *core, qn_system *system);

// Refuses, and reports, a system whose queries conflict or do not suit being parallel.
qn_status qn_system_check(const qn_world *world, const qn_system *system);

#endif
