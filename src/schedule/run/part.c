#include "schedule/run/part.h"

#include "query/join/workspace.h"
#include "query/match/missed.h"
#include "query/match/prepare.h"
#include "query/run/condition.h"
#include "query/run/masked.h"
#include "query/shard/loops.h"
#include "schedule/run/checks.h"
#include "schedule/run/gate.h"
#include "schedule/run/searches.h"
#include "world/name/name_index.h"

#include <assert.h>

static qn_system_part *add_part(qn_core *core, qn_system *system) {
    const qn_heap *heap = &core->store.heap;
    if (!qn_reserve(heap, &system->parts, system->parts.count + 1)) {
        return NULL;
    }
    qn_system_part *part = qn_heap_zeroed(heap, 1, sizeof *part);
    if (part == NULL) {
        return NULL;
    }
    part->system = system;
    part->number = system->parts.count;
    part->scope.system = system->desc.name;
    part->scope.searched = system->searched.items;
    part->scope.searched_count = system->searched.count;
    part->scope.reported = &system->reported;
    part->world = (qn_world){.index_ = &core->store.index,
                             .core_ = core,
                             .queue_ = &part->queue,
                             .scope_ = &part->scope,
                             .mode_ = QN_MODE_SYSTEM};
    if (core->schedule.checks && !system->desc.exclusive) {
        qn_checks_install(part);
    }
    // An exclusive system's loops are like any others on the stepping thread.
    for (size_t i = 0; i < QN_MAX_SYSTEM_QUERIES; i++) {
        part->queries[i] =
            (qn_query){system->matchers[i], system->desc.exclusive ? &core->root : &part->world};
    }
    system->parts.items[system->parts.count++] = part;
    return part;
}

// Parts are kept from run to run, so a steady step allocates nothing. Null if memory runs out.
QN_INLINE qn_system_part *use_part(qn_core *core, qn_system *system, uint32_t number, float dt) {
    assert(number <= system->parts.count);
    qn_system_part *part =
        number < system->parts.count ? system->parts.items[number] : add_part(core, system);
    if (part != NULL) {
        part->scope.dt = dt;
        part->world.tick_ = system->tick;
        part->scope.status = QN_OK;
        part->scope.names_indexed = number > 0 && system->parts.items[0]->scope.names_indexed;
    }
    return part;
}

// Whether `when` has a match. Looking consumes its changes.
static bool is_due(qn_core *core, qn_system_part *part, qn_status *status) {
    qn_matcher *matcher = part->system->matchers[QN_WHEN];
    qn_query query = {matcher, part->system->desc.exclusive ? &core->root : &part->world};
    qn_iter it;
    qn_run_begin(&it, &query, query.world);
    bool due = qn_condition_holds(&it);
    *status = it.status;
    return due;
}

// Prepares the queries, which the parts then only read, and gives each share of the first a part.
// Shares go by `grain` and not by the number of threads, so the result does not depend on that.
static qn_status divide(qn_core *core, qn_system *system, qn_matcher *first, float dt) {
    const qn_world *world = &system->parts.items[0]->world;
    if (QN_UNLIKELY(core->shard != NULL) &&
        !(qn_shard_begin_run(&system->parts.items[0]->queries[0]) &&
          qn_shard_open_loop(first, world, NULL))) {
        return qn_failure(world);
    }
    first->divided = true;
    for (size_t i = 0; i < system->query_count; i++) {
        qn_matcher *matcher = system->matchers[i];
        if (matcher != NULL) {
            matcher->shared = true;
            if (!qn_matcher_prepare(matcher, world)) {
                return qn_failure(world);
            }
        }
    }
    uint32_t count = 0;
    qn_share share = {0};
    while (qn_share_next(first, system->desc.grain, &share)) {
        qn_system_part *part = use_part(core, system, count++, dt);
        if (part == NULL) {
            qn_report_memory(world);
            return QN_ERROR_MEMORY;
        }
        part->share = share;
    }
    system->part_count = count;
    first->ended = 1;
    return QN_OK;
}

// Gives the system its first part, and brings its queries up to date. Null after reporting why not.
QN_INLINE qn_system_part *refresh_system(qn_core *core, qn_system *system, float dt) {
    qn_system_part *part = use_part(core, system, 0, dt);
    if (part == NULL) {
        system->status = qn_fail_memory(&core->root);
        return NULL;
    }
    for (size_t i = 0; i < system->query_count; i++) {
        if (system->matchers[i] != NULL && !qn_matcher_refresh(system->matchers[i], &part->world)) {
            system->status = qn_failure(&part->world);
            return NULL;
        }
    }
    return part;
}

QN_INLINE qn_status get_ready(qn_core *core, qn_system *system, qn_system_part *part) {
    if (QN_UNLIKELY(system->searched.count > 0) && !qn_system_update_searches(core, system)) {
        return qn_fail_memory(&part->world);
    }
    system->runs++;
    // Doing this now spares a system that looks up names from holding up the other threads.
    if (QN_UNLIKELY(part->scope.looks_up)) {
        part->scope.names_indexed = qn_name_index_update(core);
    }
    if (system->divided) {
        assert(system->matchers[0] != NULL);
        return divide(core, system, system->matchers[0], part->scope.dt);
    }
    system->part_count = 1;
    return QN_OK;
}

static bool passes_when(qn_core *core, qn_system *system, qn_system_part *part) {
    if (system->matchers[QN_WHEN] == NULL) {
        return true;
    }
    if (!qn_matcher_refresh(system->matchers[QN_WHEN], &part->world)) {
        system->status = qn_failure(&part->world);
        return false;
    }
    return is_due(core, part, &system->status);
}

QN_NOINLINE static void begin_guarded(qn_core *core, qn_system *system, double dt) {
    qn_gate gate = qn_gate_test(core, system, dt);
    qn_system_part *part = NULL;
    if (gate.skip == QN_SKIP_NONE) {
        part = refresh_system(core, system, (float)gate.dt);
        if (part == NULL) {
            gate.skip = QN_SKIP_BROKEN;
        } else if (!passes_when(core, system, part)) {
            gate.skip = QN_SKIP_WHEN;
        }
    }
    qn_gate_pass(system, &gate);
    if (gate.skip != QN_SKIP_NONE) {
        return;
    }
    if (system->is_set) {
        system->runs += system->fixed && !system->runs_alone ? system->passes : 1;
    } else {
        system->status = get_ready(core, system, part);
    }
}

void qn_system_begin(qn_core *core, qn_system *system, double dt) {
    system->part_count = 0;
    system->status = QN_OK;
    QN_FOR_BITS(i, system->used_matchers) {
        system->matchers[i]->noted = system->matchers[i]->seen;
    }
    if (QN_UNLIKELY(system->guarded)) {
        begin_guarded(core, system, dt);
        return;
    }
    qn_system_part *part = refresh_system(core, system, (float)dt);
    if (QN_LIKELY(part != NULL)) {
        system->status = get_ready(core, system, part);
    }
}

bool qn_system_reserve(qn_core *core, qn_system *system) {
    if (qn_gate_lasting_reason(system) != QN_SKIP_NONE) {
        return true;
    }
    if (use_part(core, system, 0, 0) == NULL) {
        qn_report_memory(&core->root);
        return false;
    }
    QN_FOR_BITS(i, system->used_matchers) {
        if (!qn_matcher_refresh(system->matchers[i], &core->root)) {
            return false;
        }
    }
    return true;
}

// The runs that a part has left open would otherwise hold their memory, once for every part.
static void end_joins(const qn_system_part *part) {
    QN_FOR_BITS(i, part->system->used_matchers) {
        qn_workspaces *workspaces = part->system->matchers[i]->workspaces;
        if (workspaces != NULL) {
            qn_workspaces_reclaim(workspaces, &part->scope);
        }
    }
}

void qn_part_run(qn_system_part *part, bool timed) {
    const qn_system *system = part->system;
    const qn_system_desc *desc = &system->desc;
    double start = timed ? qn_seconds() : 0;
    const qn_query *query = &part->queries[0];
    qn_iter it;
    qn_run_begin(&it, query->matcher == NULL ? NULL : query, query->world);
    it.world = &it.cursor_.world;
    // An exclusive system's world is a loop's, but its failures are the system's like any other's.
    it.cursor_.world.scope_ = &part->scope;
    it.cursor_.queries = part->queries;
    if (system->divided) {
        qn_run_narrow(&it, part->share);
        part->it = &it;
        it.part = part->number;
        it.part_count = system->part_count;
    }
    if (desc->masked) {
        qn_masked_begin(&it.cursor_);
    }
    if (desc->run == NULL) {
        while (qn_next(&it)) {
            desc->batch(&it, desc->context);
        }
    } else if (it.status == QN_OK && (query->matcher == NULL || !query->matcher->idle)) {
        desc->run(&it, desc->context);
    }
    if (it.cursor_.lending) {
        qn_run_end_lending(&it);
    }
    if (system->divided) {
        end_joins(part);
    }
    part->status = it.status;
    part->it = NULL;
    if (part->copies != NULL) {
        qn_checks_finish(part);
    }
    part->seconds = timed ? qn_seconds() - start : 0;
}

// Returns the step's status after a run has failed. The message of the step's first failure becomes
// the world's. Without a `part` it is there already.
QN_COLD static qn_status add_failure(qn_core *core, qn_status so_far, const qn_system *system,
                                     const qn_system_part *part, qn_status status) {
    const qn_error *error = &core->scope.error;
    if (part != NULL && part->scope.status != QN_OK) {
        error = &part->scope.error;
        status = part->scope.status;
    }
    status = qn_module_contain(system->ownership.module, status, error);
    if (so_far == QN_OK && status != QN_OK && error != &core->scope.error) {
        core->scope.error = *error;
    }
    return qn_first_failure(so_far, status);
}

// What a run that ends leaves for the stepping thread to do. False if memory runs out.
static bool finish_reading(const qn_system *system, qn_matcher *matcher) {
    if (matcher->shared && matcher->ended != 0 && !matcher->idle &&
        matcher->program.watchers.count > 0) {
        matcher->seen = system->tick;
        qn_missed_consume(matcher);
    }
    matcher->shared = false;
    matcher->ended = 0;
    if (matcher->seen == matcher->noted || system->desc.exclusive ||
        qn_missed_note(matcher, matcher->noted)) {
        return true;
    }
    // The changes of hidden entities could not be set aside, so the next run sees all of them
    // again.
    matcher->seen = matcher->noted;
    return false;
}

qn_status qn_system_end(qn_core *core, qn_system *system, qn_status status) {
    if (QN_UNLIKELY(system->status != QN_OK)) {
        // Getting ready reports through the first part, unless there was no memory for that.
        const qn_system_part *first = system->parts.count > 0 ? system->parts.items[0] : NULL;
        status = add_failure(core, status, system, first, system->status);
    }
    double seconds = 0;
    for (uint32_t i = 0; i < system->part_count; i++) {
        const qn_system_part *part = system->parts.items[i];
        if (QN_UNLIKELY(part->scope.status != QN_OK || part->status != QN_OK)) {
            status = add_failure(core, status, system, part, part->status);
        }
        seconds += part->seconds;
    }
    system->last_seconds = seconds;
    system->total_seconds += seconds;
    QN_FOR_BITS(i, system->used_matchers) {
        if (!finish_reading(system, system->matchers[i])) {
            status = qn_first_failure(status, qn_fail_memory(&core->root));
        }
    }
    return status;
}

qn_query *qn_system_query(const qn_iter *it, size_t number) {
    qn_query *queries = it->cursor_.queries;
    if (queries != NULL && number < QN_MAX_SYSTEM_QUERIES && queries[number].matcher != NULL) {
        return &queries[number];
    }
    if (it->cursor_.world.core_ != NULL) {
        qn_fail(&it->cursor_.world, QN_ERROR_NOT_FOUND,
                "the iterator is not that of a system which has a query number %zu", number);
    }
    return NULL;
}
