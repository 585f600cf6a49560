#include "query/match/create.h"

#include "query/compile/bind.h"
#include "query/join/workspace.h"
#include "query/match/missed.h"
#include "query/match/order/lazy_plan.h"
#include "query/match/order/plan.h"
#include "query/match/ready.h"
#include "query/match/shortlist/shortlist.h"
#include "query/syntax/build.h"
#include "query/syntax/parse.h"
#include "query/syntax/print.h"
#include "storage/tracking/watch.h"

static bool reserve_tables(qn_matcher *m, const qn_program *program, size_t count) {
    return qn_reserve(&m->core->store.heap, &m->tables, count) &&
           qn_ready_reserve(m, program, count);
}

static bool judge_table(qn_matcher *m, const qn_table *table) {
    const qn_heap *heap = &m->core->store.heap;
    qn_verdict verdict = qn_filter_table(m->program.filter, table);
    if (!qn_reserve(heap, &m->verdicts, (size_t)table->number + 1) ||
        (verdict != QN_NO_ROW && !reserve_tables(m, &m->program, (size_t)m->matching + 1))) {
        return false;
    }
    m->verdicts.items[table->number] = (uint8_t)verdict;
    m->matching += verdict != QN_NO_ROW;
    return true;
}

// Reserving a table's place now is what lets a run allocate nothing.
static bool on_table_added(qn_store *store, const qn_table *table) {
    for (qn_matcher *m = ((qn_core *)store)->queries.first; m != NULL; m = m->next) {
        if (m->program.filter != NULL && !judge_table(m, table)) {
            return false;
        }
    }
    return true;
}

// There are no more tables than before, so their verdicts fit.
static void on_tables_renumbered(qn_store *store) {
    for (qn_matcher *m = ((qn_core *)store)->queries.first; m != NULL; m = m->next) {
        m->tables.count = 0;
        if (m->program.filter != NULL) {
            m->matching = qn_filter_all_tables(m->program.filter, store, m->verdicts.items);
        }
    }
}

static void free_queries(qn_core *core) {
    while (core->queries.first != NULL) {
        qn_matcher_destroy(core->queries.first);
    }
}

static void each_system_reader(qn_core *core, void (*visit)(const qn_reader *reader, void *context),
                               void *context) {
    for (qn_matcher *m = core->queries.first; m != NULL; m = m->next) {
        if (m->of_system && m->program.watchers.count > 0) {
            visit(&(qn_reader){m->id, &m->seen, &m->missed.changes, m->program.watchers.items,
                               m->program.watchers.count},
                  context);
        }
    }
}

static bool bind(qn_matcher *m, qn_error *error) {
    qn_store *store = &m->core->store;
    uint32_t count = store->tables.count;
    qn_program program;
    if (!qn_program_bind(m->core, &m->source, &program, error)) {
        return false;
    }
    uint8_t *verdicts = qn_heap_resize(&store->heap, NULL, count, 1);
    if (verdicts == NULL) {
        qn_program_free(store, &program);
        return !qn_error_memory(error);
    }
    uint32_t matching = qn_filter_all_tables(program.filter, store, verdicts);
    if (!reserve_tables(m, &program, matching)) {
        qn_heap_free(&store->heap, verdicts);
        qn_program_free(store, &program);
        return !qn_error_memory(error);
    }
    // The old program is freed last, so stamps that both use are kept.
    qn_program_free(store, &m->program);
    qn_heap_free(&store->heap, m->verdicts.items);
    m->program = program;
    qn_ready_list_fetches(m);
    m->verdicts.items = verdicts;
    m->verdicts.capacity = count;
    m->matching = matching;
    m->revision = store->infos.revision;
    m->serials = store->infos.serials;
    m->listing = UINT64_MAX;
    m->plan.version = UINT64_MAX;
    m->missed.listing = 0;
    m->missed.rebound = true;
    m->planned = qn_program_is_planned(&program);
    m->driver = NULL;
    m->idle = false;
    m->serial++;
    return true;
}

// A component that was there before has been changed, or a new one matters: it hides, or a name may
// now be found, or `*` must split its batches by it.
static bool is_outdated(const qn_matcher *m) {
    const qn_store *store = &m->core->store;
    for (uint32_t i = 0; i < store->infos.count; i++) {
        const qn_info *info = store->infos.items[i];
        if (info->revision > m->revision &&
            (info->serial < m->serials || info->about.is.hides || m->program.unbound ||
             (m->program.all != NULL && info->sparse != NULL))) {
            return true;
        }
    }
    return false;
}

bool qn_matcher_rebind(qn_matcher *m, const qn_world *world) {
    const qn_store *store = &m->core->store;
    if (QN_LIKELY(m->revision == store->infos.revision)) {
        return true;
    }
    if (is_outdated(m) && !bind(m, qn_error_of(world))) {
        qn_report(world);
        return false;
    }
    m->revision = store->infos.revision;
    m->serials = store->infos.serials;
    return true;
}

// Adds the query's fetches and filter to the tree, from whichever form they were given in.
static bool read_query(qn_matcher *m, qn_assembler *tree, const qn_query_desc *desc,
                       const qn_query_lists *lists) {
    if (lists != NULL) {
        return qn_parse_lists(tree, lists);
    }
    bool built = desc->fetch_count > 0 || desc->filter != NULL;
    if (built == (desc->text != NULL)) {
        qn_error_set(tree->error, QN_ERROR_INVALID,
                     "a query needs either its text, or else fetches or a filter");
        return false;
    }
    if (built) {
        return qn_build_query(tree, &m->core->store, desc);
    }
    qn_scanner s = {.heap = tree->heap, .arena = tree->arena, .error = tree->error};
    m->source.text = desc->text;
    if (!qn_scan_keep(&s, "a query", &m->source.text)) {
        return false;
    }
    s.text = s.at = m->source.text;
    return qn_parse_query(tree, &s);
}

// A query that was not given as one text has its faults pointed out in its standard spelling.
static bool spell(qn_matcher *m, qn_assembler *tree) {
    bool has_text = m->source.text != NULL;
    qn_writer measure = {0};
    qn_print_query(&measure, &m->syntax);
    if (!has_text && measure.length > QN_MAX_QUERY_TEXT) {
        qn_error_set(tree->error, QN_ERROR_LIMIT, "a query may have at most %d bytes of text",
                     QN_MAX_QUERY_TEXT);
        return false;
    }
    char *text = qn_assemble_allocate(tree, measure.length + 1, 1);
    if (text == NULL) {
        return false;
    }
    qn_writer writer = qn_writer_make(text, measure.length + 1);
    if (has_text) {
        qn_print_query(&writer, &m->syntax);
    } else {
        qn_print_and_locate(&writer, &m->syntax);
        m->source.text = text;
    }
    m->text = text;
    return true;
}

static bool make_syntax(qn_matcher *m, const qn_query_desc *desc, qn_matcher_options options,
                        qn_error *error) {
    qn_assembler tree = {
        .heap = &m->core->store.heap, .arena = &m->arena, .error = error, .syntax = &m->syntax};
    if (!read_query(m, &tree, desc, options.lists)) {
        return false;
    }
    // Disabled is always registered, so no message needs its offset.
    if (options.allows_disabled && !qn_assemble_allow(&tree, (qn_word){.text = "Disabled"})) {
        return false;
    }
    return qn_assemble_finish(&tree) && spell(m, &tree);
}

static bool compile(qn_matcher *m, const qn_query_desc *desc, qn_matcher_options options,
                    qn_error *error) {
    m->source = (qn_program_source){.syntax = &m->syntax,
                                    .late = desc->late,
                                    .condition = options.condition,
                                    .shuffled = desc->shuffled,
                                    .sort_by = desc->sort_by,
                                    .parents_first = {desc->parents_first.id, NULL}};
    m->descending = desc->descending;
    if (!make_syntax(m, desc, options, error)) {
        return false;
    }
    qn_scanner s = {.heap = &m->core->store.heap, .arena = &m->arena, .error = error};
    if (desc->sort_by != NULL && !qn_scan_keep(&s, "sort_by", &m->source.sort_by)) {
        return false;
    }
    m->parameters = qn_scan_allocate(&s, m->syntax.parameters.count, sizeof(qn_parameter));
    size_t fetches = m->syntax.fetch_count;
    m->fetched = qn_scan_allocate(&s, fetches + 1, sizeof(qn_fetched_));
    m->ready.fetched = qn_scan_allocate(&s, fetches + 1, sizeof(qn_fetched_));
    m->ready.columns = qn_scan_allocate(&s, fetches, sizeof(qn_ready_column));
    if (m->parameters == NULL || m->fetched == NULL || m->ready.fetched == NULL ||
        m->ready.columns == NULL) {
        return false;
    }
    if (!bind(m, error)) {
        return false;
    }
    qn_store *store = &m->core->store;
    if (m->program.join != NULL) {
        m->workspaces = qn_workspaces_create(&store->heap, m->program.joined_count);
        if (m->workspaces == NULL) {
            return !qn_error_memory(error);
        }
    }
    return (qn_tick_keep(store, &m->seen) && qn_tick_keep(store, &m->begun)) ||
           !qn_error_memory(error);
}

qn_matcher *qn_matcher_create(qn_world *world, const qn_query_desc *desc,
                              qn_matcher_options options) {
    qn_core *core = world->core_;
    qn_matcher *m = qn_heap_zeroed(&core->store.heap, 1, sizeof *m);
    if (m == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    m->core = core;
    m->handle = (qn_query){m, &core->root};
    m->next = core->queries.first;
    if (m->next != NULL) {
        m->next->previous = m;
    }
    core->queries.first = m;
    m->id = ++core->queries.made;
    core->queries.free_all = free_queries;
    core->queries.each_system_reader = each_system_reader;
    core->store.tables.on_added = on_table_added;
    core->store.tables.on_renumbered = on_tables_renumbered;
    qn_error *error = qn_error_of(world);
    if (!compile(m, desc, options, error)) {
        qn_matcher_destroy(m);
        qn_fail(world, error->status, "%s%s", options.label == NULL ? "" : options.label,
                error->message);
        return NULL;
    }
    return m;
}

void qn_matcher_destroy(qn_matcher *m) {
    qn_store *store = &m->core->store;
    const qn_heap *heap = &store->heap;
    if (m->previous == NULL) {
        m->core->queries.first = m->next;
    } else {
        m->previous->next = m->next;
    }
    if (m->next != NULL) {
        m->next->previous = m->previous;
    }
    while (m->dependents != NULL) {
        m->dependents->destroy(m->dependents);
    }
    for (uint32_t i = 0; m->parameters != NULL && i < m->syntax.parameters.count; i++) {
        if (m->parameters[i].value.kind == QN_SCALAR_STRING) {
            qn_heap_free(heap, m->parameters[i].value.as.string);
        }
    }
    qn_tick_drop(store, &m->begun);
    qn_tick_drop(store, &m->seen);
    qn_program_free(store, &m->program);
    qn_plan_free(heap, &m->plan);
    qn_shortlist_free(heap, &m->shortlist);
    qn_lazy_plan_abandon(&m->lazy);
    qn_heap_free(heap, m->lazy.ties.items);
    qn_workspaces_destroy(heap, m->workspaces);
    qn_missed_free(m);
    qn_ready_free(m);
    qn_heap_free(heap, m->syntax.parameters.items);
    qn_heap_free(heap, m->tables.items);
    qn_heap_free(heap, m->despawning.items);
    qn_heap_free(heap, m->verdicts.items);
    qn_arena_free(heap, &m->arena);
    qn_heap_free(heap, m);
}
