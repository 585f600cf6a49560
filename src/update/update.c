// The public calls on an update.
#include "query/join/results.h"
#include "query/run/masked.h"
#include "update/compile/check.h"
#include "update/compile/explain.h"
#include "update/compile/parse.h"
#include "update/compile/plan.h"
#include "update/compile/types.h"
#include "update/run/draw.h"
#include "update/run/run.h"
#include "update/run/shard.h"

static bool may_use(const qn_query *query) {
    if (query->matcher->shared || query->world->mode_ == QN_MODE_LOCKED) {
        qn_fail(query->world, QN_ERROR_STATE,
                "a system that is not exclusive may use only the updates of its own queries, and "
                "a parallel one none");
        return false;
    }
    return true;
}

static void free_value(const qn_heap *heap, qn_scalar value) {
    if (value.kind == QN_SCALAR_STRING) {
        qn_heap_free(heap, value.as.string);
    }
}

static void free_update(qn_dependent *dependent) {
    qn_update *update = (qn_update *)dependent;
    const qn_heap *heap = &update->matcher->core->store.heap;
    qn_dependent_remove(dependent);
    for (uint32_t i = 0; i < update->names.count; i++) {
        free_value(heap, update->names.items[i].value);
    }
    qn_heap_free(heap, update->names.items);
    qn_heap_free(heap, update->steps.items);
    qn_heap_free(heap, update->assignments.items);
    qn_staging_free(&update->staging, heap);
    qn_map_free(heap, &update->written.noted);
    qn_arena_free(heap, &update->paths);
    qn_arena_free(heap, &update->arena);
    qn_heap_free(heap, update);
}

static bool compile(qn_update *update, const char *text, qn_error *error) {
    const qn_heap *heap = &update->matcher->core->store.heap;
    qn_scanner s = {.heap = heap, .arena = &update->arena, .error = error};
    if (!qn_scan_keep(&s, "an update", &text)) {
        return false;
    }
    update->text = s.text = s.at = text;
    if (!qn_update_parse(update, &s) || !qn_update_check(update, error)) {
        return false;
    }
    size_t size = ((size_t)update->depth + 1) * QN_REGISTER_SIZE;
    update->registers = qn_arena_take(heap, &update->arena, size, 64);
    return update->registers != NULL || !qn_error_memory(error);
}

qn_update *qn_update_create(qn_query *query, const char *text) {
    if (query == NULL || !may_use(query)) {
        return NULL;
    }
    qn_update *update = qn_heap_zeroed(qn_heap_of(query->world), 1, sizeof *update);
    if (update == NULL) {
        qn_report_memory(query->world);
        return NULL;
    }
    update->query = query;
    update->matcher = query->matcher;
    update->reals = qn_best_kernels();
    qn_dependent_add(&query->matcher->dependents, &update->dependent, free_update);
    if (!compile(update, text == NULL ? "" : text, qn_error_of(query->world))) {
        free_update(&update->dependent);
        qn_report(query->world);
        return NULL;
    }
    return update;
}

void qn_update_destroy(qn_update *update) {
    if (update != NULL && may_use(update->query)) {
        free_update(&update->dependent);
    }
}

const char *qn_update_parameter(const qn_update *update, size_t index) {
    if (update == NULL) {
        return NULL;
    }
    for (uint32_t i = 0; i < update->names.count; i++) {
        if (update->names.items[i].used && index-- == 0) {
            return update->names.items[i].name;
        }
    }
    return NULL;
}

static bool recheck_if_outdated(qn_update *update, qn_error *error) {
    return update->revision == update->matcher->core->store.infos.revision ||
           qn_update_check(update, error);
}

static bool suits_every_use(const qn_update *update, uint32_t parameter, qn_scalar value,
                            qn_error *error) {
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        const qn_assignment *assignment = &update->assignments.items[i];
        if (assignment->idle) {
            continue;
        }
        for (uint32_t j = assignment->target; j < assignment->end; j++) {
            const qn_update_step *step = &update->steps.items[j];
            if (step->parameter == parameter && !step->is_enumerator &&
                !qn_update_accepts(update, step, value, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool set_parameter(qn_update *update, uint32_t index, qn_scalar value, qn_error *error) {
    const qn_heap *heap = qn_heap_of(update->query->world);
    qn_update_name *parameter = &update->names.items[index];
    if (value.kind == QN_SCALAR_STRING && value.as.string == NULL) {
        value.as.string = "";
    }
    if (!suits_every_use(update, index, value, error)) {
        return false;
    }
    if (value.kind == QN_SCALAR_STRING) {
        value.as.string = qn_heap_string(heap, value.as.string);
        if (value.as.string == NULL) {
            return !qn_error_memory(error);
        }
    }
    free_value(heap, parameter->value);
    parameter->value = value;
    parameter->bound = true;
    update->planned = false;
    return true;
}

static bool bind(qn_update *update, const char *name, qn_scalar value, qn_error *error) {
    for (uint32_t i = 0; i < update->names.count; i++) {
        if (update->names.items[i].used && strcmp(update->names.items[i].name, name) == 0) {
            return set_parameter(update, i, value, error);
        }
    }
    qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
    for (size_t i = 0; qn_update_parameter(update, i) != NULL; i++) {
        qn_suggestion_offer(&suggestion, qn_update_parameter(update, i));
    }
    return !qn_error_unknown(error, "parameter", &suggestion);
}

qn_status qn_update_bind(qn_update *update, const char *name, qn_scalar value) {
    if (update == NULL) {
        return QN_ERROR_INVALID;
    }
    if (!may_use(update->query)) {
        return QN_ERROR_STATE;
    }
    const qn_world *world = update->query->world;
    qn_error *error = qn_error_of(world);
    name = name == NULL ? "" : name + (name[0] == '$');
    bool bound = recheck_if_outdated(update, error) && bind(update, name, value, error);
    return bound ? QN_OK : qn_report(world);
}

static qn_status make_ready(qn_update *update) {
    if (update == NULL) {
        return QN_ERROR_INVALID;
    }
    if (!may_use(update->query)) {
        return QN_ERROR_STATE;
    }
    const qn_world *world = update->query->world;
    bool ready = recheck_if_outdated(update, qn_error_of(world)) &&
                 (update->planned || qn_update_plan(update, world));
    return ready ? QN_OK : qn_report(world);
}

size_t qn_update_explain(qn_update *update, char *buffer, size_t capacity) {
    qn_writer writer = qn_writer_make(buffer, capacity);
    if (make_ready(update) == QN_OK) {
        qn_update_describe(update, &writer);
    }
    return writer.length;
}

// Returns whether anything that it writes is observed.
static bool begin_run(qn_update *update) {
    bool observed = false;
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        qn_assignment *assignment = &update->assignments.items[i];
        const qn_info *info = update->steps.items[assignment->target].reference.info;
        assignment->total = (qn_sum){0};
        assignment->observed = info != NULL && (info->flags & QN_FLAG_OBSERVED(QN_ON_SET)) != 0;
        observed |= assignment->observed;
    }
    return observed;
}

// A batch of a join ends when a match comes again, so without rounds each result is one. But they
// would change the order of set events.
static bool suits_rounds(const qn_update *update, const qn_iter *it, bool observed) {
    const qn_join *join = update->matcher->program.join;
    return it->status == QN_OK && join != NULL && join->fetched != 0 && join->batches_by_row &&
           update->matches_are_independent && !observed;
}

static qn_status run_batches(qn_update *update, bool observed, size_t *matches) {
    qn_iter it = qn_query_iter(update->query);
    if (suits_rounds(update, &it, observed)) {
        if (!qn_join_begin_rounds(&it.cursor_)) {
            qn_iter_end(&it);
            return QN_ERROR_MEMORY;
        }
    } else if (qn_masked_would_help(&it.cursor_)) {
        qn_masked_begin(&it.cursor_);
    }
    qn_status status = QN_OK;
    if (update->draws && it.status == QN_OK) {
        status = qn_draws_begin(update, &it.cursor_.world);
    }
    if (status != QN_OK) {
        qn_iter_end(&it);
        return status;
    }
    while (qn_next(&it)) {
        if (!qn_update_batch(update, &it, matches)) {
            status = QN_ERROR_MEMORY;
            qn_iter_end(&it);
            break;
        }
    }
    // The run's own world stamps these, so that its query does not see them as changes.
    qn_staging_commit(&update->staging, &it.cursor_.world);
    if (!qn_written_end(&update->written, &it.cursor_.world)) {
        status = QN_ERROR_MEMORY;
    }
    return qn_first_failure(status, it.status);
}

QN_COLD static qn_status run_update_in_shard(qn_update *update, size_t *matches) {
    qn_status status = qn_shard_begin_update(update);
    if (status == QN_OK) {
        status = run_batches(update, false, matches);
    }
    return qn_shard_end_update(update, status, matches);
}

qn_status qn_update_run(qn_update *update, size_t *matches) {
    size_t unused;
    matches = matches == NULL ? &unused : matches;
    *matches = 0;
    qn_status status = make_ready(update);
    if (status != QN_OK) {
        return status;
    }
    size_t count = 0;
    if (begin_run(update)) {
        // Observers wait until all is written. They may destroy the update.
        qn_world *world = update->query->world;
        qn_defer_begin(world);
        status = run_batches(update, true, &count);
        status = qn_first_failure(status, qn_defer_end(world));
    } else if (QN_UNLIKELY(update->matcher->core->shard != NULL) &&
               !update->matcher->program.resources_only) {
        status = run_update_in_shard(update, &count);
    } else {
        status = run_batches(update, false, &count);
    }
    *matches = status == QN_OK ? count : 0;
    return status;
}
