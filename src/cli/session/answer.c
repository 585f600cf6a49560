#include "cli/session/answer.h"
#include "cli/output/matches.h"
#include "cli/output/sort_key.h"
#include "cli/output/summary.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool add_explanation(qn_writer *out, qn_query *query, qn_update *update) {
    // Each gives no text if it fails.
    QN_WRITE_PRINTED(out, qn_query_explain, query);
    size_t of_query = out->length;
    if (of_query == 0 || update == NULL) {
        return of_query > 0;
    }
    QN_WRITE_PRINTED(out, qn_update_explain, update);
    return out->length > of_query;
}

static void explain(qn_query *query, qn_update *update) {
    qn_writer raw = text_writer();
    qn_writer out = text_writer();
    if (add_explanation(&raw, query, update)) {
        text_write_lines(&out, raw.buffer);
        (void)text_flush(&out, stdout);
    }
    qn_writer_free(&raw);
    qn_writer_free(&out);
}

bool answer_count(qn_query *query, size_t *count) {
    qn_iter it = qn_query_iter(query);
    bool runs = qn_iter_end(&it) == QN_OK;
    *count = runs ? qn_query_count(query) : 0;
    return runs;
}

static void list_variables(const qn_query *query, matches *rows) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    for (size_t i = 0; i < count; i++) {
        const char *variable = fetches[i].variable;
        bool is_new = variable != NULL;
        for (size_t j = 0; is_new && j < rows->variable_count; j++) {
            is_new = strcmp(rows->variables[j], variable) != 0;
        }
        if (is_new) {
            assert(rows->variable_count < QN_MAX_VARIABLES);
            rows->variables[rows->variable_count++] = variable;
        }
    }
}

// What `only` is to be. It leaves the run before its end, so that the query's changes are still
// there for the update. Null on failure.
static qn_entity *list_matches(qn_query *query, const matches *rows) {
    const size_t width = 1 + rows->variable_count;
    qn_entity *entities = resize_or_exit(NULL, rows->count, width * sizeof *entities);
    qn_iter it = qn_query_iter(query);
    size_t listed = 0;
    while (listed < rows->count) {
        if (!qn_next(&it)) {
            free(entities);
            return NULL;
        }
        assert(it.count <= rows->count - listed);
        for (size_t column = 0; column < width; column++) {
            const qn_entity *from =
                column == 0 ? it.entities : qn_read_variable(&it, rows->variables[column - 1]);
            for (size_t row = 0; row < it.count; row++) {
                entities[(listed + row) * width + column] = from[row];
            }
        }
        listed += it.count;
    }
    qn_iter_end(&it);
    return entities;
}

// A query that reads what this one fetches, whatever an entity has become. Null on failure.
static qn_query *without_filter(qn_world *world, const qn_query *query, const matches *rows) {
    qn_fetch fetches[QN_MAX_FETCHES];
    qn_query_desc desc = {.fetches = fetches};
    const qn_fetch *own = qn_query_fetches(query, &desc.fetch_count);
    for (size_t i = 0; i < desc.fetch_count; i++) {
        fetches[i] = own[i];
        fetches[i].mut = false;
    }
    // The update may have hidden an entity, which is still to be printed.
    QN_VECTOR(qn_term) terms = {0};
    for (size_t i = 0; qn_component_at(world, i) != NULL; i++) {
        const qn_component_info *info = qn_component_at(world, i);
        if (rows->only != NULL && info->is.hides) {
            qn_term term = {.kind = QN_TERM_ALLOW, .name = info->name};
            push_or_exit(&terms, term);
        }
    }
    for (size_t i = 0; i < rows->variable_count; i++) {
        qn_term term = {.kind = QN_TERM_IDENTITY,
                        .variable = rows->variables[i],
                        .compare = QN_COMPARE_EQUAL,
                        .parameter = rows->variables[i]};
        push_or_exit(&terms, term);
    }
    qn_term filter = {.kind = QN_TERM_ALL, .terms = terms.items, .count = terms.count};
    desc.filter = &filter;
    qn_query *reader = qn_query_create(world, &desc);
    free(terms.items);
    return reader;
}

static void print_updated(qn_world *world, qn_query *query, qn_update *update,
                          sheet_options options) {
    // A mistake in the order must not come to light after the update.
    sort_key unused;
    if (options.sort != NULL && !sort_key_find(world, query, options.sort, &unused)) {
        return;
    }
    matches rows = {0};
    if (!answer_count(query, &rows.count)) {
        return;
    }
    list_variables(query, &rows);
    qn_entity *entities = list_matches(query, &rows);
    if (entities == NULL) {
        return;
    }
    // A query of resources alone matches the null entity.
    bool of_entities = rows.count == 0 || entities[0] != 0;
    rows.only = of_entities ? entities : NULL;
    if (qn_update_run(update, NULL) == QN_OK) {
        rows.query = without_filter(world, query, &rows);
    }
    if (rows.query != NULL) {
        matches_print(world, rows, options, stdout);
    }
    qn_query_destroy(rows.query);
    free(entities);
}

static void print_count(qn_query *query, qn_update *update) {
    size_t count = 0;
    bool counted = false;
    if (update != NULL) {
        counted = qn_update_run(update, &count) == QN_OK;
    } else {
        counted = answer_count(query, &count);
    }
    if (counted) {
        printf("%zu\n", count);
    }
}

static bool asks_for_summary(const answer_request *request) {
    return request->summary != NULL || request->by != NULL;
}

static void print_summary(const qn_world *world, qn_query *query, qn_update *update,
                          const answer_request *request) {
    const qn_summary_desc desc = {.text = request->summary != NULL ? request->summary : "count",
                                  .by = request->by,
                                  .sort_by = request->rows.sort,
                                  .descending = request->rows.descending};
    qn_summary *summary = qn_summary_create(query, &desc);
    if (summary != NULL && (update == NULL || qn_update_run(update, NULL) == QN_OK)) {
        summary_print(world, summary, request->rows);
    }
    qn_summary_destroy(summary);
}

const char *answer_objection(const answer_request *request) {
    const sheet_options *rows = &request->rows;
    const bool shapes_rows = asks_for_summary(request) || rows->sort != NULL || rows->limited;
    if (request->form != ANSWER_ROWS && shapes_rows) {
        return "a count or an explanation has no rows for --summary, --by, --sort or --limit";
    }
    if (rows->descending && rows->sort == NULL && request->by == NULL) {
        return "--descending goes with --sort or --by";
    }
    return NULL;
}

void answer_print(qn_world *world, qn_query *query, const answer_request *request) {
    qn_update *update = NULL;
    if (request->updates != NULL) {
        update = qn_update_create(query, request->updates);
        if (update == NULL) {
            return;
        }
    }
    if (request->form == ANSWER_EXPLAIN) {
        explain(query, update);
    } else if (request->form == ANSWER_COUNT) {
        print_count(query, update);
    } else if (asks_for_summary(request)) {
        print_summary(world, query, update, request);
    } else if (update != NULL) {
        print_updated(world, query, update, request->rows);
    } else {
        matches_print(world, (matches){.query = query}, request->rows, stdout);
    }
    qn_update_destroy(update);
}
