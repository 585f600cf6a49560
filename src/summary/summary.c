// The public calls on a summary.
#include "summary/check.h"
#include "summary/groups.h"
#include "summary/parse.h"
#include "summary/rows.h"
#include "summary/run.h"

static bool may_summarise(const qn_query *query) {
    if (query->matcher->shared || query->world->mode_ == QN_MODE_LOCKED) {
        qn_fail(query->world, QN_ERROR_STATE,
                "a system that is not exclusive may use only the summaries of its own queries, and "
                "a parallel one none");
        return false;
    }
    return true;
}

static void free_summary(qn_dependent *dependent) {
    qn_summary *summary = (qn_summary *)dependent;
    const qn_heap *heap = qn_summary_heap(summary);
    qn_dependent_remove(dependent);
    qn_groups_free(summary);
    for (uint32_t i = 0; i < summary->terms.count; i++) {
        qn_heap_free(heap, summary->terms.items[i].tallies.items);
        qn_heap_free(heap, summary->terms.items[i].exact.items);
    }
    qn_heap_free(heap, summary->terms.items);
    qn_heap_free(heap, summary->columns.items);
    qn_heap_free(heap, summary->rows.items);
    qn_heap_free(heap, (const void *)summary->merged.items);
    qn_heap_free(heap, summary->space);
    qn_arena_free(heap, &summary->checked);
    qn_arena_free(heap, &summary->arena);
    qn_heap_free(heap, summary);
}

static bool compile_summary(qn_summary *summary, const qn_summary_desc *desc, qn_error *error) {
    if (!qn_summary_parse(summary, desc, error) || !qn_summary_check(summary, error)) {
        return false;
    }
    summary->space = qn_heap_resize(qn_summary_heap(summary), NULL, 1, sizeof *summary->space);
    return summary->space != NULL || !qn_error_memory(error);
}

qn_summary *qn_summary_create(qn_query *query, const qn_summary_desc *desc) {
    if (query == NULL || !may_summarise(query)) {
        return NULL;
    }
    qn_summary *summary = qn_heap_zeroed(qn_heap_of(query->world), 1, sizeof *summary);
    if (summary == NULL) {
        qn_report_memory(query->world);
        return NULL;
    }
    summary->query = query;
    summary->matcher = query->matcher;
    qn_dependent_add(&query->matcher->dependents, &summary->dependent, free_summary);
    const qn_summary_desc nothing = {0};
    if (!compile_summary(summary, desc != NULL ? desc : &nothing, qn_error_of(query->world))) {
        free_summary(&summary->dependent);
        qn_report(query->world);
        return NULL;
    }
    return summary;
}

void qn_summary_destroy(qn_summary *summary) {
    if (summary != NULL && may_summarise(summary->query)) {
        free_summary(&summary->dependent);
    }
}

qn_status qn_summary_run(qn_summary *summary, size_t *rows) {
    if (rows != NULL) {
        *rows = 0;
    }
    if (summary == NULL) {
        return QN_ERROR_INVALID;
    }
    if (!may_summarise(summary->query)) {
        return QN_ERROR_STATE;
    }
    const qn_world *world = summary->query->world;
    summary->rows.count = 0;
    bool outdated = summary->revision != summary->matcher->core->store.infos.revision;
    if (outdated && !qn_summary_check(summary, qn_error_of(world))) {
        return qn_report(world);
    }
    qn_status status = qn_summary_take_matches(summary);
    if (rows != NULL) {
        *rows = summary->rows.count;
    }
    return status;
}

const qn_summary_column *qn_summary_columns(const qn_summary *summary, size_t *count) {
    *count = summary == NULL ? 0 : summary->columns.count;
    return summary == NULL ? NULL : summary->columns.items;
}

qn_scalar qn_summary_get(const qn_summary *summary, size_t row, size_t column) {
    const qn_scalar nothing = {.kind = QN_SCALAR_NULL};
    if (summary == NULL) {
        return nothing;
    }
    if (row >= summary->rows.count || column >= summary->columns.count) {
        qn_fail(summary->query->world, QN_ERROR_INVALID,
                "the summary has no column %zu in a row %zu; it has %u columns and %u rows", column,
                row, (unsigned)summary->columns.count, (unsigned)summary->rows.count);
        return nothing;
    }
    qn_scalar cell = qn_summary_cell(summary, summary->rows.items[row], (uint32_t)column);
    const qn_summary_term *term = &summary->terms.items[column];
    if (term->measure != QN_MEASURE_NONE || cell.kind != QN_SCALAR_INT) {
        return cell;
    }
    for (size_t i = 0; i < term->enumerator_count; i++) {
        if (term->enumerators[i].value == cell.as.integer) {
            return qn_scalar_string(term->enumerators[i].name);
        }
    }
    return cell;
}
