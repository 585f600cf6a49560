// Random queries and summaries over changing worlds give what SQLite gives.
#include "question.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEEDS = 16, // unless QUOIN_ORACLE_SEEDS asks for another number
    LIVE_QUERIES = 12,
    ROUNDS = 16,
    ROW_WIDTH = MAX_COLUMNS + 1,
};

// Stands for null, and for NaN, which SQLite cannot tell from it.
#define NOTHING (-1e300)

// Every value here, and every handle, is exact as a double.
typedef struct result_row {
    double cells[ROW_WIDTH];
} result_row;

typedef struct result {
    result_row *rows;
    size_t count;
    size_t capacity;
} result;

// A query that stays alive while the world changes.
typedef struct live_query {
    question asked;
    qn_query *query;
    sqlite3_stmt *statement;
    char measures[512];
    char keys[128];
    qn_summary *summary;
    sqlite3_stmt *summary_statement;
    qn_entity target;
    int limit;
    double x;
    double y;
} live_query;

typedef struct tally {
    size_t runs[FEATURE_COUNT];
    size_t runs_with_rows[FEATURE_COUNT];
    size_t summaries_with_groups;
    size_t runs_with_an_index;
} tally;

// The larger a world, the simpler the queries that SQLite can still answer quickly.
typedef struct world_shape {
    int population;
    int depth;
    int variables;
} world_shape;

static const world_shape shapes[] = {
    {6, 4, MAX_VARIABLES}, {10, 3, MAX_VARIABLES}, {14, 3, 4}, {32, 1, 1},
    {8, 4, MAX_VARIABLES}, {12, 3, MAX_VARIABLES}, {18, 2, 3}, {240, 2, 0},
};

typedef struct trial {
    twin both;
    uint64_t seed;
    world_shape shape;
    bool indexed;
    int round;
    uint64_t order; // a hash of every row of every run, in turn
    tally *seen;
    live_query queries[LIVE_QUERIES];
} trial;

static double *add_row(result *table) {
    if (table->count == table->capacity) {
        table->capacity = table->capacity * 2 + 16;
        table->rows = realloc(table->rows, table->capacity * sizeof *table->rows);
        assert_non_null(table->rows);
    }
    table->rows[table->count] = (result_row){{0}};
    return table->rows[table->count++].cells;
}

static int compare_rows(const void *left, const void *right) {
    const double *a = ((const result_row *)left)->cells;
    const double *b = ((const result_row *)right)->cells;
    for (size_t i = 0; i < ROW_WIDTH; i++) {
        if (a[i] != b[i]) {
            return a[i] < b[i] ? -1 : 1;
        }
    }
    return 0;
}

static void sort_rows(result *table) {
    if (table->count > 0) {
        qsort(table->rows, table->count, sizeof *table->rows, compare_rows);
    }
}

_Noreturn static void disagree(const trial *run, const live_query *live, const char *what) {
    char plan[4096];
    qn_query_explain(live->query, plan, sizeof plan);
    fprintf(stderr, "%s\n%s\n%s by %s\n%s\n", live->asked.quoin.text, plan, live->measures,
            live->keys, live->asked.sql.text);
    fprintf(stderr, "$target=%.0f $limit=%d $x=%g $y=%g\n", (double)live->target, live->limit,
            live->x, live->y);
    twin_print(&run->both);
    fail_test("%s (seed %d, round %d, %s indexes)", what, (int)run->seed, run->round,
              run->indexed ? "with" : "without");
}

static void print_row(const char *side, const result *table, size_t row) {
    fprintf(stderr, "%s has %zu rows, and row %zu is", side, table->count, row);
    for (size_t i = 0; row < table->count && i < ROW_WIDTH; i++) {
        fprintf(stderr, " %.12g", table->rows[row].cells[i]);
    }
    fprintf(stderr, "\n");
}

static void expect_same(const trial *run, const live_query *live, const result *actual,
                        const result *expected, const char *what) {
    for (size_t row = 0; row < actual->count || row < expected->count; row++) {
        if (row == actual->count || row == expected->count ||
            compare_rows(&actual->rows[row], &expected->rows[row]) != 0) {
            print_row("Quoin", actual, row);
            print_row("SQLite", expected, row);
            disagree(run, live, what);
        }
    }
}

static void bind_in_sql(sqlite3_stmt *statement, const char *name, double value) {
    int place = sqlite3_bind_parameter_index(statement, name);
    if (place > 0) {
        assert_int_equal(sqlite3_bind_double(statement, place, value), SQLITE_OK);
    }
}

static result ask_sqlite(const trial *run, const live_query *live, sqlite3_stmt *statement) {
    bind_in_sql(statement, "$target", (double)live->target);
    bind_in_sql(statement, "$limit", live->limit);
    bind_in_sql(statement, "$x", live->x);
    bind_in_sql(statement, "$y", live->y);
    for (int entity = 0; entity < MAX_ENTITIES; entity++) {
        char name[24];
        snprintf(name, sizeof name, "$hide%d", entity);
        bind_in_sql(statement, name, !live->asked.sees_hidden[entity]);
        snprintf(name, sizeof name, "$linked%d", entity);
        bind_in_sql(statement, name, live->asked.linked[entity]);
    }
    bind_in_sql(statement, "$wrap_x", run->both.wrap[0]);
    bind_in_sql(statement, "$wrap_y", run->both.wrap[1]);
    result table = {0};
    while (sqlite3_step(statement) == SQLITE_ROW) {
        double *cells = add_row(&table);
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            bool is_null = sqlite3_column_type(statement, i) == SQLITE_NULL;
            cells[i] = is_null ? NOTHING : sqlite3_column_double(statement, i);
        }
    }
    assert_int_equal(sqlite3_reset(statement), SQLITE_OK);
    return table;
}

static double read_cell(const qn_iter *it, const question_column *column, size_t fetch,
                        size_t row) {
    const void *item = qn_iter_item(it, fetch, row);
    switch (column->kind) {
    case COLUMN_MATCH:
        return (double)it->entities[row];
    case COLUMN_VARIABLE:
        return (double)*(const qn_entity *)item;
    case COLUMN_PRESENCE:
        return item != NULL;
    case COLUMN_FIELD:
        break;
    }
    return item != NULL ? twin_read_field(column->field, item) : NOTHING;
}

static double read_sort_key(const qn_world *world, const twin_field *field, qn_entity entity) {
    qn_component component = twin_component(field->component);
    size_t size = qn_component_get_info(world, component)->type->size;
    const void *value = qn_get_id(world, entity, component, size);
    assert_non_null(value);
    double key = twin_read_field(field, value);
    return isnan(key) ? NOTHING : key;
}

static result ask_quoin(const trial *run, const live_query *live, bool masked) {
    const question *asked = &live->asked;
    result table = {0};
    qn_mask mask;
    qn_iter it = masked ? qn_query_iter_masked(live->query) : qn_query_iter(live->query);
    while (qn_next(&it)) {
        if (masked) {
            qn_batch_mask(&it, &mask);
        }
        for (size_t row = 0; row < it.count; row++) {
            if (masked && !mask.selected[row]) {
                continue;
            }
            double *cells = add_row(&table);
            for (size_t i = 0; i < asked->column_count; i++) {
                cells[i] = read_cell(&it, &asked->columns[i], i, row);
            }
            if (asked->sort_by != NULL) {
                cells[asked->column_count] =
                    read_sort_key(run->both.test.world, asked->sort_by, it.entities[row]);
            }
        }
    }
    if (it.status != QN_OK) {
        disagree(run, live, run->both.test.error.message);
    }
    return table;
}

// Ties may come in any order, so only the keys are compared.
static void check_order(const trial *run, const live_query *live, const result *actual,
                        const result *expected) {
    size_t key = live->asked.column_count;
    for (size_t row = 0; row < actual->count && actual->count == expected->count; row++) {
        if (actual->rows[row].cells[key] != expected->rows[row].cells[key]) {
            disagree(run, live, "the order differs");
        }
    }
}

static void check_single_entity(trial *run, const live_query *live, const result *expected) {
    qn_entity entity = twin_pick(&run->both);
    bool matches = false;
    for (size_t row = 0; row < expected->count; row++) {
        matches |= expected->rows[row].cells[0] == (double)entity;
    }
    if (qn_query_match(live->query, entity, NULL) != (matches ? QN_MATCH_YES : QN_MATCH_NO)) {
        disagree(run, live, "qn_query_match differs");
    }
}

static void count_run(trial *run, const live_query *live, const result *actual) {
    for (size_t row = 0; row < actual->count; row++) {
        for (size_t i = 0; i < live->asked.column_count; i++) {
            uint64_t bits;
            memcpy(&bits, &actual->rows[row].cells[i], sizeof bits);
            run->order = random_bits(&(random_source){run->order ^ bits});
        }
    }
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
        if (live->asked.uses[feature]) {
            run->seen->runs[feature]++;
            run->seen->runs_with_rows[feature] += actual->count > 0;
        }
    }
    char plan[4096];
    qn_query_explain(live->query, plan, sizeof plan);
    run->seen->runs_with_an_index += strstr(plan, "index: ") != NULL;
}

static void check_query(trial *run, const live_query *live) {
    result expected = ask_sqlite(run, live, live->statement);
    result actual = ask_quoin(run, live, random_one_in(&run->both.random, 4));
    count_run(run, live, &actual);
    check_order(run, live, &actual, &expected);
    double first = actual.count > 0 ? actual.rows[0].cells[0] : 0;
    sort_rows(&actual);
    sort_rows(&expected);
    expect_same(run, live, &actual, &expected, "the rows differ");

    if ((double)qn_query_first(live->query) != first) {
        disagree(run, live, "qn_query_first differs");
    }
    if (qn_query_count(live->query) != expected.count) {
        disagree(run, live, "qn_query_count differs");
    }
    check_single_entity(run, live, &expected);
    free(actual.rows);
    free(expected.rows);
}

static double number_of(qn_scalar cell) {
    switch (cell.kind) {
    case QN_SCALAR_BOOL:
        return cell.as.boolean;
    case QN_SCALAR_INT:
        return (double)cell.as.integer;
    case QN_SCALAR_UINT:
        return (double)cell.as.natural;
    case QN_SCALAR_REAL:
        return cell.as.real;
    case QN_SCALAR_ENTITY:
        return (double)cell.as.entity;
    default:
        return NOTHING;
    }
}

static void check_summary(trial *run, const live_query *live) {
    size_t rows = 0;
    size_t columns = 0;
    assert_ok(qn_summary_run(live->summary, &rows));
    qn_summary_columns(live->summary, &columns);
    result actual = {0};
    for (size_t row = 0; row < rows; row++) {
        double *cells = add_row(&actual);
        for (size_t i = 0; i < columns; i++) {
            cells[i] = number_of(qn_summary_get(live->summary, row, i));
        }
    }
    result expected = ask_sqlite(run, live, live->summary_statement);
    expect_same(run, live, &actual, &expected, "the summaries differ");
    run->seen->summaries_with_groups += rows > 1;
    free(actual.rows);
    free(expected.rows);
}

// Measures one of the query's columns, grouped by up to two.
static void create_summary(trial *run, live_query *live) {
    const question *asked = &live->asked;
    int column_count = (int)asked->column_count;
    int key_count = random_below(&run->both.random, column_count > 1 ? 3 : 2);
    int first_key = random_below(&run->both.random, column_count);
    phrase sql = {0};
    phrase_add(&sql, "SELECT ");
    live->keys[0] = '\0';
    for (int i = 0; i < key_count; i++) {
        int key = (first_key + i) % column_count;
        size_t used = strlen(live->keys);
        snprintf(live->keys + used, sizeof live->keys - used, "%s%s", i > 0 ? ", " : "",
                 asked->columns[key].label);
        phrase_add(&sql, "c%d, ", key);
    }

    int last = column_count - 1;
    const question_column *measured = &asked->columns[last];
    snprintf(live->measures, sizeof live->measures, "count");
    phrase_add(&sql, "count(*)");
    if (measured->kind == COLUMN_FIELD || measured->kind == COLUMN_PRESENCE) {
        const char *label = measured->label;
        snprintf(live->measures, sizeof live->measures,
                 "count, count(%s), sum(%s), mean(%s), min(%s), max(%s)", label, label, label,
                 label, label);
        phrase_add(&sql, ", count(c%d), total(c%d), avg(c%d), min(c%d), max(c%d)", last, last, last,
                   last, last);
    }

    static const char *const groupings[] = {"", " GROUP BY 1 ORDER BY 1 NULLS LAST",
                                            " GROUP BY 1, 2 ORDER BY 1 NULLS LAST, 2 NULLS LAST"};
    phrase_add(&sql, " FROM (%s)%s", asked->sql.text, groupings[key_count]);
    live->summary_statement = twin_prepare(&run->both, sql.text);
    qn_summary_desc desc = {.text = live->measures, .by = key_count > 0 ? live->keys : NULL};
    live->summary = qn_summary_create(live->query, &desc);
    if (live->summary == NULL) {
        disagree(run, live, run->both.test.error.message);
    }
}

static void bind_parameters(trial *run, live_query *live) {
    live->target = twin_pick(&run->both);
    live->limit = random_below(&run->both.random, VALUES);
    live->x = twin_coordinate(&run->both);
    live->y = twin_coordinate(&run->both);
    for (size_t i = 0; qn_query_parameter(live->query, i) != NULL; i++) {
        const char *name = qn_query_parameter(live->query, i);
        qn_scalar value = qn_scalar_entity(live->target);
        if (strcmp(name, "limit") == 0) {
            value = qn_scalar_int(live->limit);
        } else if (strcmp(name, "x") == 0) {
            value = qn_scalar_real(live->x);
        } else if (strcmp(name, "y") == 0) {
            value = qn_scalar_real(live->y);
        }
        assert_ok(qn_query_bind(live->query, name, value));
    }
}

static void open_query(trial *run, live_query *live) {
    question *asked = &live->asked;
    int depth = random_below(&run->both.random, run->shape.depth + 1);
    question_invent(asked, &run->both.random, depth, run->shape.variables);
    qn_query_desc desc = {.text = asked->quoin.text, .descending = asked->descending};
    char sort_by[32];
    if (asked->sort_by != NULL) {
        snprintf(sort_by, sizeof sort_by, "%s.%s", asked->sort_by->component, asked->sort_by->name);
        desc.sort_by = sort_by;
    }
    live->query = qn_query_create(run->both.test.world, &desc);
    if (live->query == NULL) {
        fail_test("seed %d: %s: %s", (int)run->seed, desc.text, run->both.test.error.message);
    }
    live->statement = twin_prepare(&run->both, asked->sql.text);
    create_summary(run, live);
    bind_parameters(run, live);
}

static void close_query(live_query *live) {
    qn_query_destroy(live->query);
    sqlite3_finalize(live->statement);
    sqlite3_finalize(live->summary_statement);
}

// A query sometimes sits out a round, or keeps a parameter whose entity has died.
static void play_round(trial *run) {
    random_source *random = &run->both.random;
    for (size_t i = 0; i < LIVE_QUERIES; i++) {
        live_query *live = &run->queries[i];
        if (run->round == 0 || random_one_in(random, 5)) {
            close_query(live);
            open_query(run, live);
        } else if (random_one_in(random, 4)) {
            bind_parameters(run, live);
        }
        if (!random_one_in(random, 5)) {
            check_query(run, live);
        }
        if (random_one_in(random, 4)) {
            check_summary(run, live);
        }
    }
}

// Returns the hash of the rows in their order.
static uint64_t play(uint64_t seed, bool indexed, tally *seen) {
    trial *run = calloc(1, sizeof *run);
    assert_non_null(run);
    run->seed = seed;
    run->indexed = indexed;
    run->seen = seen;
    run->shape = shapes[seed % COUNT_OF(shapes)];
    twin_open(&run->both, seed, run->shape.population, indexed);
    for (run->round = 0; run->round < ROUNDS; run->round++) {
        play_round(run);
        twin_stir(&run->both);
    }
    for (size_t i = 0; i < LIVE_QUERIES; i++) {
        close_query(&run->queries[i]);
    }
    twin_close(&run->both);
    uint64_t order = run->order;
    free(run);
    return order;
}

static void random_queries_agree_with_sqlite_with_and_without_indexes(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_ORACLE_SEEDS");
    uint64_t seeds = wanted != NULL ? strtoull(wanted, NULL, 10) : SEEDS;
    tally seen = {0};
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        if (play(seed, false, &seen) != play(seed, true, &seen)) {
            fail_test("seed %d: indexes change the order of the rows", (int)seed);
        }
    }

    // Agreeing that nothing matches would show little.
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
        size_t with_rows = seen.runs_with_rows[feature];
        if (with_rows < 50 || with_rows * 3 < seen.runs[feature]) {
            fail_test("feature %zu gave rows in only %zu of %zu runs", feature, with_rows,
                      seen.runs[feature]);
        }
    }
    assert_true(seen.summaries_with_groups >= 100);
    assert_true(seen.runs_with_an_index >= 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_queries_agree_with_sqlite_with_and_without_indexes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
