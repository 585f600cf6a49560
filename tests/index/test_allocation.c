// Every allocation of an index or a space fails in turn. The call says so, nothing leaks, and the
// same call is right once there is memory again.
#include "support/fixture.h"

QN_COMPONENT(Unit, (float, x), (float, y), (qn_string, name));

enum {
    UNITS = 200
};

typedef struct sweep {
    fixture test;
    qn_world *world;
    qn_entity units[UNITS];
    qn_query *queries[3];
    qn_index *names;
    qn_found found;
    qn_pairs pairs;
    uint64_t digest; // of all results
    size_t failures;
} sweep;

// Each gives a result, which counts unless it reported a failure.
typedef uint64_t sweep_step(sweep *s);

static uint64_t digest_found(const sweep *s) {
    uint64_t digest = s->found.count;
    for (size_t i = 0; i < s->found.count; i++) {
        digest = digest * 31 + s->found.entities[i];
    }
    return digest;
}

static uint64_t index_names(sweep *s) {
    s->names = qn_index_create(s->world, "Unit.name");
    return s->names != NULL;
}

static uint64_t index_x(sweep *s) {
    return qn_index_create(s->world, "Unit.x") != NULL;
}

static uint64_t declare_space(sweep *s) {
    return qn_space_create(s->world, &(qn_space_desc){.component = QN_ID(Unit)}) == QN_OK;
}

static uint64_t find_names(sweep *s) {
    qn_index_find(s->world, s->names, qn_scalar_string("b"), &s->found);
    return digest_found(s);
}

static uint64_t run_queries(sweep *s) {
    uint64_t digest = 0;
    for (size_t i = 0; i < COUNT_OF(s->queries); i++) {
        digest += qn_query_first(s->queries[i]);
        for (qn_iter it = qn_query_iter(s->queries[i]); qn_next(&it);) {
            for (size_t row = 0; row < it.count; row++) {
                digest = digest * 31 + it.entities[row];
            }
        }
    }
    return digest;
}

// They are enough for the trees to be built.
static uint64_t search_space(sweep *s) {
    uint64_t digest = 0;
    for (int i = 0; i < 8; i++) {
        qn_space_within_of(s->world, QN_ID(Unit), s->units[i], 4 * i, &s->found);
        digest += digest_found(s);
        qn_space_nearest(s->world, QN_ID(Unit), (double[]){i, 0}, 20 * (size_t)i, &s->found);
        digest += digest_found(s);
        qn_space_inside(s->world, QN_ID(Unit), (double[]){0, 0}, (double[]){i, 9}, &s->found);
        digest += digest_found(s);
    }
    return digest;
}

static uint64_t list_pairs(sweep *s) {
    qn_space_pairs(s->world, QN_ID(Unit), 2, &s->pairs);
    uint64_t near = s->pairs.starts[s->pairs.count];
    qn_space_pairs(s->world, QN_ID(Unit), 0, &s->pairs);
    return near * 1000 + s->pairs.starts[s->pairs.count];
}

// They all go to one end of the order, whose page has to be split.
static uint64_t move_some(sweep *s) {
    for (int i = 0; i < 40; i++) {
        Unit *unit = qn_get_mut(s->world, s->units[UNITS - 1 - i], Unit);
        unit->x = -1;
    }
    return 0;
}

static void open_sweep(sweep *s) {
    *s = (sweep){0};
    fixture_open(&s->test, NULL);
    s->world = s->test.world;
    QN_REGISTER(s->world, Unit);
    for (int i = 0; i < UNITS; i++) {
        int column = i / 10;
        s->units[i] =
            qn_spawn(s->world, QN(Unit, {(float)column, (float)(i % 7), i % 3 ? "b" : "a"}));
    }
    qn_query_desc descs[] = {{.text = "Entity, Unit.x < 2 | Unit.name == \"c\""},
                             {.text = "Entity", .sort_by = "Unit.x"},
                             {.text = "Entity, within(Unit, 2, 3, 3)", .late = true}};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        s->queries[i] = qn_query_create(s->world, &descs[i]);
    }
}

// Returns whether the nth allocation was reached.
static bool run_sweep(sweep *s, size_t nth, failure_mode mode) {
    static sweep_step *const steps[] = {index_names, index_x,      declare_space, find_names,
                                        run_queries, search_space, list_pairs,    move_some,
                                        run_queries, search_space, find_names};
    open_sweep(s);
    if (nth > 0) {
        allocator_fail(&s->test.allocator, nth, mode);
    }
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        uint64_t result = steps[i](s);
        if (s->test.unclaimed_errors > 0) {
            assert_reported(&s->test, QN_ERROR_MEMORY, "memory");
            allocator_recover(&s->test.allocator);
            s->failures++;
            result = steps[i](s);
        }
        s->digest = s->digest * 33 + result;
    }
    bool reached = s->test.allocator.refusals > 0;
    qn_found_free(s->world, &s->found);
    qn_pairs_free(s->world, &s->pairs);
    fixture_close(&s->test);
    return reached;
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    static sweep s;
    run_sweep(&s, 0, FAIL_ONCE);
    const uint64_t expected = s.digest;
    size_t failures = 0;
    for (failure_mode mode = FAIL_ONCE; mode <= FAIL_FROM_THEN_ON; mode++) {
        for (size_t nth = 1; run_sweep(&s, nth, mode); nth++) {
            assert_int_equal(s.digest, expected);
            failures += s.failures;
        }
    }
    assert_true(failures > (size_t)2 * UNITS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
