// Systems and their schedules. Whatever the number of threads, a step gives the same result.
#ifndef QUOIN_SYSTEM_H
#define QUOIN_SYSTEM_H

#include "iter.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_SYSTEM_QUERIES 16

typedef struct qn_system_desc {
    const char *name; // without spaces or commas; one of the same name is replaced, in its place
    const char *schedule; // default: the one that qn_step runs

    // Its access is what these fetch and compare. `query` is number 0 and `more_queries` follow.
    const char *query;
    const char *more_queries[QN_MAX_SYSTEM_QUERIES - 1];
    const char *when; // it is skipped while this query has no match
    bool late;        // as in qn_query_desc, for all of them
    // As in qn_query_desc, for `query`.
    const char *sort_by;
    bool descending;
    qn_component parents_first;
    bool shuffled;
    bool masked; // its iterator is as from qn_query_iter_masked

    // Give one: `batch` is called for each batch of `query`. `run` is called once, and may pass its
    // iterator, which stands before the first batch of `query`, to qn_next. Neither is called while
    // a resource that `query` needs is absent.
    void (*batch)(qn_iter *it, void *context);
    void (*run)(qn_iter *it, void *context);
    void *context;
    void (*release)(void *context); // once the system is gone; not if adding it fails

    // Names of systems or sets in its schedule, parted by spaces. What the earlier one queued is
    // applied before the later one runs. The next step reports a name that is still unknown, once.
    const char *before;
    const char *after;

    bool parallel;    // `batch` runs on several threads at once, each with its part of the rows
    uint32_t grain;   // rows in a part, rounded up to a multiple of 64; default: 4096
    bool main_thread; // stays on the stepping thread
    bool exclusive;   // runs alone on the stepping thread, with any access
    bool spawns;      // is not split, and so waits less for the handles of what it spawns

    // Registered components, parted by spaces, that it searches with the calls of space.h and
    // index.h. It then counts as reading them of every entity.
    const char *searches;

    const char *set; // the set that it lies in, and whose schedule it has; see system_set.h

    // It runs in a step in which so many seconds have passed since its last run was due, and its
    // `dt` is the time that it stands for. If `when` has no match then, the timer waits for one.
    double every;

    // Values of states, such as "Mode.play", parted by spaces; see game_state.h. With `during`, it
    // runs while each state that is named has one of those values. With the other two, it runs only
    // when one of those is entered or left, and can have no `schedule`, `set` or `every`.
    const char *during;
    const char *on_enter;
    const char *on_exit;
} qn_system_desc;

// Refused for a conflict among the system's own queries, for a cycle of `before` and `after`, and
// for an unknown set or state. These three are not for systems other than exclusive ones; in those,
// a new system first runs when its schedule next begins.
QN_API qn_status qn_system_add(qn_world *world, const qn_system_desc *desc);
QN_API qn_status qn_system_remove(qn_world *world, const char *name);
QN_API qn_status qn_system_enable(qn_world *world, const char *name, bool enabled);

// In a system, its query of that number, for qn_query_iter, qn_query_match and the like.
QN_API qn_query *qn_system_query(const qn_iter *it, size_t number);

// Binds a parameter in every query of the system that has it, as qn_query_bind does.
QN_API qn_status qn_system_bind(qn_world *world, const char *system, const char *name,
                                qn_scalar value);

// Runs the default schedule, or a named one, once. A failure does not stop it; the first is
// returned. An exclusive system may run another schedule, on the world itself. Timers take `dt`
// as it is, and systems get it as a float.
QN_API qn_status qn_step(qn_world *world, double dt);
QN_API qn_status qn_schedule_run(qn_world *world, const char *schedule, double dt);

// Describes a schedule (null for the default one): its order, its sync points, and why each system
// waits for another. Returns the length, as snprintf, or zero on failure.
QN_API size_t qn_schedule_explain(qn_world *world, const char *schedule, char *buffer,
                                  size_t capacity);

// Why a system or a set does not run.
typedef enum qn_skip {
    QN_SKIP_NONE,
    QN_SKIP_DISABLED,
    QN_SKIP_MODULE, // its module, or one around that, is switched off
    QN_SKIP_NO_SET, // a set that it lies in has been removed
    QN_SKIP_BROKEN, // its queries no longer bind or now conflict, or memory ran out
    // These are about its last turn.
    QN_SKIP_SET,        // its set did not run
    QN_SKIP_TRANSITION, // by `on_enter` or `on_exit`
    QN_SKIP_STATE,      // by `during`
    QN_SKIP_TIMER,      // by `every` or `fixed`
    QN_SKIP_WHEN,
    QN_SKIP_RESOURCE, // one that `query` needs was absent, or did not pass its filter
} qn_skip;

// The reason in words, such as "its time has not come". Null for QN_SKIP_NONE.
QN_API const char *qn_skip_text(qn_skip skip);

// A system or a set. Its texts last as that does, and are null where it has none.
typedef struct qn_system_info {
    const char *name;
    const char *schedule; // null for the default one
    bool enabled;
    uint64_t runs;
    double last_seconds; // summed over its parts; measured only while timing is on
    double total_seconds;

    bool is_set;
    const char *set;    // that it lies in
    const char *module; // that owns it
    const char *during;
    const char *on_enter;
    const char *on_exit;
    double every;
    double fixed;
    uint64_t dropped_passes; // of a fixed set: those that were due beyond `max_passes`
    qn_skip skipped;
} qn_system_info;

// The systems of all schedules in the order added; false past the last.
QN_API bool qn_system_at(const qn_world *world, size_t index, qn_system_info *info);

// A system's or a set's place in its schedule. Both lists end with null.
typedef struct qn_schedule_node {
    qn_system_info system;
    uint32_t segment;      // how many sync points come before it
    uint32_t wave;         // within the segment, from zero; a wave's systems may run side by side
    const char *traits[8]; // "parallel", "exclusive" and the like
    const char *queries[QN_MAX_SYSTEM_QUERIES + 1];
    const char *when; // or null
    uint32_t depth;   // how many sets it lies in
} qn_schedule_node;

// Both callbacks are needed. They must not change the world, nor keep what they are given.
typedef struct qn_schedule_visitor {
    void (*on_system)(const qn_schedule_node *node, void *context);
    void (*on_wait)(const char *earlier, const char *reason, void *context); // of the last system
    void *context;
} qn_schedule_visitor;

// What qn_schedule_explain says, for programs: the systems in order, each followed by its waits. A
// set is given to `on_system` too, just before its members.
QN_API qn_status qn_schedule_visit(qn_world *world, const char *schedule,
                                   const qn_schedule_visitor *visitor);

// Timing costs two readings of the clock a system, so it is off until asked for.
QN_API qn_status qn_world_set_timing(qn_world *world, bool on);

QN_END_DECLARATIONS

#endif
