// Random queries give the same matches, in the same order, with indexes and without. Terms on a
// space agree with its direct searches, which the space's own model test checks.
#include "stir.h"

#include "base/writer.h"
#include "query/api/monitor.h"
#include "query/match/matcher.h"

#include <stdio.h>

enum {
    SEEDS = 6,
    ROUNDS = 200,
    MOST_TERMS = 16
};

typedef struct invented {
    char text[1024];
    char sort_by[32];
    qn_query_desc desc;
    int value_count;
    qn_scalar values[MOST_TERMS];
} invented;

static void invent_filter(invented *query, qn_writer *text, random_source *random, int depth) {
    static const char *const compares[] = {"==", "==", "==", "<", "<=", ">", ">=", "!="};
    static const char *const others[] = {"Red", "!Red", "Loose", "!Loose", "Disabled"};
    int choice = random_below(random, depth < 2 ? 10 : 6);
    if (choice == 0) {
        qn_write_text(text, others[random_below(random, (int)COUNT_OF(others))]);
    } else if (choice < 6) {
        // Two terms on one field make a range.
        int field = random_one_in(random, 2) ? 0 : random_below(random, FIRST_COORDINATE);
        qn_write_format(text, "%sThing.%s %s $v%d", random_one_in(random, 10) ? "!" : "",
                        thing_fields[field], compares[random_below(random, 8)], query->value_count);
        query->values[query->value_count++] = invent_value(random, field);
    } else {
        qn_write_text(text, "(");
        for (int i = 2 + random_below(random, 2); i > 0; i--) {
            invent_filter(query, text, random, depth + 1);
            qn_write_text(text, choice < 8 && i > 1 ? " | " : " ");
        }
        qn_write_text(text, ")");
    }
}

static void invent_query(invented *query, random_source *random) {
    *query = (invented){.desc.text = query->text};
    qn_writer text = qn_writer_make(query->text, sizeof query->text);
    qn_write_text(&text, random_one_in(random, 2) ? "Entity, " : "?Thing ?Loose, ");
    if (random_one_in(random, 6)) {
        qn_write_text(&text, "Thing");
    } else {
        invent_filter(query, &text, random, 0);
    }
    if (random_one_in(random, 2)) {
        int field = random_one_in(random, 2) ? 0 : random_below(random, FIRST_COORDINATE);
        (void)snprintf(query->sort_by, sizeof query->sort_by, "Thing.%s", thing_fields[field]);
        query->desc.sort_by = query->sort_by;
        query->desc.descending = random_one_in(random, 2);
    }
}

typedef struct outcome {
    qn_entity first;
    size_t count;
    qn_entity entities[MOST_THINGS];
    bool shortlisted;
} outcome;

// With `nests`, the query is also counted in the midst of its own run.
static void run_query(qn_query *query, bool nests, outcome *result) {
    result->first = qn_query_first(query);
    result->count = 0;
    qn_iter it = qn_query_iter(query);
    result->shortlisted = query->matcher->shortlist.in_use;
    while (qn_next(&it)) {
        assert_true(result->count + it.count <= MOST_THINGS);
        memcpy(result->entities + result->count, it.entities, it.count * sizeof(qn_entity));
        result->count += it.count;
        assert_true(!nests || qn_query_count(query) >= result->count);
    }
    assert_ok(it.status);
    assert_int_equal(qn_query_count(query), result->count);
    assert_int_equal(result->first, result->count > 0 ? result->entities[0] : 0);
}

static void run_invented(qn_world *world, const invented *invention, bool nests, outcome *result) {
    qn_query *query = qn_query_create(world, &invention->desc);
    assert_non_null(query);
    for (int i = 0; i < invention->value_count; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "v%d", i);
        assert_ok(qn_query_bind(query, name, invention->values[i]));
    }
    run_query(query, nests, result);
    qn_query_destroy(query);
}

static void assert_same_outcome(const outcome *a, const outcome *b, const char *text) {
    if (a->count != b->count ||
        memcmp(a->entities, b->entities, a->count * sizeof(qn_entity)) != 0) {
        fail_test("\"%s\" gives %zu and %zu matches, or another order", text, a->count, b->count);
    }
}

static void an_index_changes_no_result(void **state) {
    (void)state;
    static outcome plain;
    static outcome helped;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        stirred without;
        stirred with;
        stirred_open(&without, seed + 40, seed % 3 == 2);
        stirred_open(&with, seed + 40, seed % 3 == 2);
        for (int field = 0; field < FIRST_COORDINATE; field++) {
            char name[32];
            (void)snprintf(name, sizeof name, "Thing.%s", thing_fields[field]);
            assert_non_null(qn_index_create(with.world, name));
        }
        random_source random = {seed};
        int shortlisted = 0;
        for (int round = 0; round < 4 * ROUNDS; round++) {
            if (round % 4 == 0) {
                stir(&without);
                stir(&with);
            }
            invented query;
            invent_query(&query, &random);
            bool nests = query.desc.sort_by == NULL && random_one_in(&random, 4);
            run_invented(without.world, &query, false, &plain);
            run_invented(with.world, &query, nests, &helped);
            assert_same_outcome(&plain, &helped, query.text);
            shortlisted += helped.shortlisted && helped.count > 0;
        }
        assert_true(shortlisted > ROUNDS / 4);
        stirred_close(&without);
        stirred_close(&with);
    }
}

static const char *const spatial_terms[] = {
    "within(Thing, $n, $x, $y)", "nearest(Thing, $n, $x, $y)", "inside(Thing, $x, $y, $n, $n)"};

static void search_directly(stirred *s, size_t term, const double *point, double number,
                            qn_found *found) {
    if (term == 0) {
        assert_ok(qn_space_within(s->world, s->thing, point, number, found));
    } else if (term == 1) {
        assert_ok(qn_space_nearest(s->world, s->thing, point, (size_t)number, found));
    } else {
        assert_ok(qn_space_inside(s->world, s->thing, point, (double[]){number, number}, found));
    }
}

static bool is_among(const qn_found *found, qn_entity entity) {
    for (size_t i = 0; i < found->count; i++) {
        if (found->entities[i] == entity) {
            return true;
        }
    }
    return false;
}

// Its queries are made once, and so are bound again after each migration.
enum {
    ALONE,
    NEGATED,
    OR_RED,
    SHAPES
};

static size_t check_term(stirred *s, qn_query *const queries[SHAPES], size_t term,
                         random_source *random) {
    static outcome all;
    static outcome expected;
    static outcome actual;
    double point[2];
    for (int axis = 0; axis < 2; axis++) {
        point[axis] = invent_value(random, FIRST_COORDINATE).as.real;
    }
    double number = random_below(random, 12);
    qn_found found = {0};
    search_directly(s, term, point, number, &found);
    qn_query *things = qn_query_of(s->world, "Thing");
    run_query(things, false, &all);
    qn_query_destroy(things);
    for (int shape = 0; shape < SHAPES; shape++) {
        expected.count = 0;
        for (size_t i = 0; i < all.count; i++) {
            qn_entity entity = all.entities[i];
            bool red = shape == OR_RED && qn_has(s->world, entity, Red);
            expected.entities[expected.count] = entity;
            expected.count += red || is_among(&found, entity) != (shape == NEGATED);
        }
        assert_ok(qn_query_bind(queries[shape], "n", qn_scalar_real(number)));
        assert_ok(qn_query_bind(queries[shape], "x", qn_scalar_real(point[0])));
        assert_ok(qn_query_bind(queries[shape], "y", qn_scalar_real(point[1])));
        run_query(queries[shape], random_one_in(random, 8), &actual);
        assert_same_outcome(&expected, &actual, qn_query_text(queries[shape]));
    }
    size_t count = found.count;
    qn_found_free(s->world, &found);
    return count;
}

// A monitor's turnover, added up, is what the same filter matches.
static void check_monitor(qn_monitor *monitor, qn_query *same, size_t *members) {
    qn_turnover turnover;
    assert_ok(qn_monitor_poll(monitor, false, &turnover));
    *members += turnover.entered_count - turnover.left_count;
    assert_int_equal(qn_query_count(same), *members);
    for (qn_iter it = qn_query_iter(same); qn_next(&it);) {
        assert_int_equal(qn_monitor_leading(monitor, it.entities, it.count), it.count);
    }
}

static void terms_on_a_space_are_filters_like_any_other(void **state) {
    (void)state;
    static const char *const shapes[SHAPES][2] = {{"", ""}, {"!", ""}, {"(Red | ", ")"}};
    for (uint64_t seed = 0; seed < 3; seed++) {
        stirred s;
        stirred_open(&s, seed + 60, false);
        qn_space_desc desc = {
            .component = s.thing, .fields = {"x", "y"}, .wrap[0] = 20.0 * (int)seed};
        assert_ok(qn_space_create(s.world, &desc));
        qn_query *queries[COUNT_OF(spatial_terms)][SHAPES];
        for (size_t i = 0; i < COUNT_OF(spatial_terms) * SHAPES; i++) {
            char text[128];
            (void)snprintf(text, sizeof text, "Thing, %s%s%s", shapes[i % SHAPES][0],
                           spatial_terms[i / SHAPES], shapes[i % SHAPES][1]);
            queries[i / SHAPES][i % SHAPES] = qn_query_of(s.world, text);
        }
        const char *filter =
            seed == 0 ? "Entity, nearest(Thing, 9, 1, 1)" : "Entity, within(Thing, 9, 1, 1)";
        qn_monitor *monitor = qn_monitor_create(s.world, &(qn_monitor_desc){.filter = filter});
        qn_query *monitored = qn_query_of(s.world, filter);
        random_source random = {seed};
        size_t members = 0;
        size_t hits = 0;
        for (size_t round = 0; round < ROUNDS; round++) {
            stir(&s);
            size_t term = round % COUNT_OF(spatial_terms);
            hits += check_term(&s, queries[term], term, &random);
            check_monitor(monitor, monitored, &members);
        }
        assert_true(hits > ROUNDS);
        qn_monitor_destroy(monitor);
        stirred_close(&s);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_changes_no_result),
        cmocka_unit_test(terms_on_a_space_are_filters_like_any_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
