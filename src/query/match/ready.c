#include "query/match/ready.h"

#include <assert.h>

enum {
    LEAST_FILL = 8,
    TABLES_AHEAD = 16
};

static bool is_column(const qn_binding *binding) {
    return binding->own && binding->info != NULL && !qn_info_is_outside_tables(binding->info) &&
           binding->off == NULL;
}

// The stress build moves values while the structure stays, so no pointer can be kept in it.
static bool has_ready_batches(const qn_program *program) {
    return !QN_STRESS && !program->cuts_spans && program->lead == NULL &&
           !program->resources_only && !qn_program_is_planned(program);
}

bool qn_ready_reserve(qn_matcher *m, const qn_program *program, size_t tables) {
    const qn_heap *heap = &m->core->store.heap;
    if (!has_ready_batches(program)) {
        return true;
    }
    for (uint32_t i = 0; i < program->binding_count; i++) {
        if (is_column(&program->bindings[i]) && !qn_reserve(heap, &m->ready.columns[i], tables)) {
            return false;
        }
    }
    return qn_reserve(heap, &m->ready.batches, tables);
}

void qn_ready_list_fetches(qn_matcher *m) {
    static const uint32_t read_only = 1;
    uint32_t count = 0;
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (!is_column(binding)) {
            continue;
        }
        const qn_info *info = binding->info;
        qn_fetched_ fetched = {qn_key_(info->about.component, info->size),
                               (const qn_arrays_ *)&info->arrays.items,
                               binding->mut ? &info->watchers[QN_TRACK_CHANGED] : &read_only};
        m->fetched[count] = fetched;
        fetched.arrays = (const qn_arrays_ *)&m->ready.columns[i].items;
        m->ready.fetched[count] = fetched;
        count++;
    }
    m->fetched[count] = (qn_fetched_){0};
    m->ready.fetched[count] = (qn_fetched_){0};
    m->ready.in_use = has_ready_batches(&m->program);
}

static void fill_batches(qn_matcher *m, uint32_t first, uint32_t end) {
    const qn_span *spans = m->tables.items;
    qn_ready_batch_ *batches = m->ready.batches.items;
    for (uint32_t i = first; i < end; i++) {
        if (i + TABLES_AHEAD < end) {
            QN_PREFETCH(spans[i + TABLES_AHEAD].table);
        }
        const qn_table *table = spans[i].table;
        batches[i] = (qn_ready_batch_){table, table->entities, spans[i].sure ? table->count : 0,
                                       table->number};
    }
}

static void fill_column(char **values, const qn_info *info, const qn_ready_batch_ *batches,
                        uint32_t count) {
    if (info->table_count > 0) {
        qn_arrays_ arrays = info->arrays.items;
        for (uint32_t i = 0; i < count; i++) {
            values[i] = arrays[batches[i].table_number];
        }
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        const qn_column *column = qn_table_search(batches[i].table, info);
        values[i] = column == NULL ? NULL : column->data;
    }
}

void qn_ready_fill(qn_matcher *m, uint32_t end) {
    qn_ready *ready = &m->ready;
    assert(ready->in_use && end <= m->tables.count);
    if (ready->version != m->core->store.version) {
        ready->version = m->core->store.version;
        ready->batches.count = 0;
    }
    uint32_t first = ready->batches.count;
    if (end <= first) {
        return;
    }
    // Doubling keeps the calls few, and the work within a factor of what the run has used.
    end = (uint32_t)QN_MIN(2 * (uint64_t)end + LEAST_FILL, m->tables.count);
    assert(end <= ready->batches.capacity);
    fill_batches(m, first, end);
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (is_column(binding)) {
            fill_column(ready->columns[i].items + first, binding->info,
                        ready->batches.items + first, end - first);
        }
    }
    ready->batches.count = end;
}

void qn_ready_free(qn_matcher *m) {
    const qn_heap *heap = &m->core->store.heap;
    for (uint32_t i = 0; m->ready.columns != NULL && i < m->syntax.fetch_count; i++) {
        qn_heap_free(heap, (const void *)m->ready.columns[i].items);
    }
    qn_heap_free(heap, m->ready.batches.items);
}
