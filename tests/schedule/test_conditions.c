// Conditions on resources: in `when`, and in the filter of a query that fetches them.
#include "support/fixture.h"
#include "support/random.h"

#include <stdio.h>

QN_COMPONENT(Round, (int32_t, number));
QN_COMPONENT(Rain, (int32_t, number));
QN_COMPONENT(Player, (int32_t, number));

static void prepare(fixture *test) {
    qn_register(test->world, Round, .is.sparse = test->sparse);
    assert_ok(QN_REGISTER(test->world, Rain, Player));
}

static void count_calls(qn_iter *it, void *calls) {
    (void)it;
    ++*(int *)calls;
}

static bool runs(fixture *test, const char *when) {
    int calls = 0;
    assert_ok(qn_system_add(
        test->world,
        &(qn_system_desc){.name = "gated", .when = when, .run = count_calls, .context = &calls}));
    assert_ok(qn_step(test->world, 0));
    assert_ok(qn_system_remove(test->world, "gated"));
    return calls > 0;
}

static void when_tests_resources_in_a_world_with_or_without_entities(void **state) {
    fixture *test = *state;
    prepare(test);
    assert_false(runs(test, "Entity"));
    assert_ok(qn_set_resource(test->world, Round, {2}));
    for (int entities = 0; entities < 2; entities++) {
        assert_true(runs(test, "Round"));
        assert_true(runs(test, "Round.number == 2 !Rain"));
        assert_true(runs(test, "res Round, Round.number == 2"));
        assert_true(runs(test, "!Rain"));
        assert_false(runs(test, "!Round"));
        assert_false(runs(test, "Round.number == 3 | Rain"));
        assert_false(runs(test, "res Round, Round.number == 3"));
        assert_false(runs(test, "Round.number == 2 !IsResource"));
        assert_int_equal(runs(test, "Round.number == 2 Player"), entities > 0);
        qn_spawn(test->world, QN(Player));
    }
    assert_false(runs(test, "Round.number == 2 !Player"));
}

static void when_sees_each_change_of_a_resource_once(void **state) {
    fixture *test = *state;
    prepare(test);
    const char *conditions[] = {">Round", "+Round", "res Round, >Round"};
    const char *names[] = {"changed", "added", "fetched"};
    int calls[3] = {0};
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        assert_ok(qn_system_add(test->world, &(qn_system_desc){.name = names[i],
                                                               .when = conditions[i],
                                                               .run = count_calls,
                                                               .context = &calls[i]}));
    }
    for (int step = 0; step < 6; step++) {
        assert_ok(step % 3 == 1 ? qn_set_resource(test->world, Round, {step}) : QN_OK);
        assert_ok(qn_step(test->world, 0));
    }
    assert_int_equal(calls[0], 2);
    assert_int_equal(calls[1], 1);
    assert_int_equal(calls[2], 2);
}

static void next_round(qn_iter *it, void *context) {
    (void)context;
    qn_write_resource(it, Round)->number++;
}

static void when_waits_for_the_system_that_writes_its_resource(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 2; threads++) {
        fixture test = {0};
        fixture_open(&test, &(qn_world_desc){.threads = threads});
        prepare(&test);
        assert_ok(qn_set_resource(test.world, Round, {1}));
        assert_ok(qn_system_add(
            test.world,
            &(qn_system_desc){.name = "next", .query = "mut res Round", .batch = next_round}));
        assert_true(runs(&test, "Round.number == 2"));
        assert_false(runs(&test, "Round.number == 2"));
        fixture_close(&test);
    }
}

static size_t count(fixture *test, const char *query) {
    return qn_query_count(fixture_query(test, query));
}

static void a_term_is_about_the_resource_if_only_that_is_fetched(void **state) {
    fixture *test = *state;
    prepare(test);
    assert_ok(qn_set_resource(test->world, Round, {2}));
    assert_ok(qn_spawn_many(test->world, 100, NULL, QN(Player)));
    for (int i = 0; i < 3; i++) {
        qn_spawn(test->world, QN(Player), QN(Round, {7}));
    }
    assert_int_equal(count(test, "res Round, Round.number == 2"), 1);
    assert_int_equal(count(test, "res Round, Round.number == 7"), 0);
    assert_int_equal(count(test, "res Round ?res Rain, Round !Rain"), 1);
    assert_int_equal(count(test, "res Round, Round.number == 2 Player"), 103);
    assert_int_equal(count(test, "Player res Round, Round.number == 2"), 103);
    assert_int_equal(count(test, "Player res Round, !Round.number == 2"), 0);
    assert_int_equal(count(test, "Round res Round, Round.number == 7"), 3);
    assert_int_equal(count(test, "Player res Round, Round Round.number == 7"), 3);
    assert_int_equal(count(test, "Player res Round, !Round"), 100);

    qn_query *asked = fixture_query(test, "mut res Round, Round.number < $last Player");
    assert_ok(qn_query_bind(asked, "last", qn_scalar_int(3)));
    assert_ok(qn_update_run(qn_update_create(asked, ".number += 1"), NULL));
    assert_int_equal(qn_get_resource(test->world, Round)->number, 2 + 103);
    assert_int_equal(qn_query_count(asked), 0);
}

enum {
    KINDS = 3,
    ABSENT = -1,
    MOST_ENTITIES = 3
};

// The first holder is the resources.
typedef struct holders {
    int numbers[1 + MOST_ENTITIES][KINDS];
    int count;
} holders;

static const char *const kind_names[KINDS] = {"Round", "Rain", "Player"};

// Spells a filter, and returns a bit for each holder that passes it with the resources' help.
static unsigned invent_filter(random_source *random, const holders *all, int depth, char **text) {
    bool negated = random_one_in(random, 3);
    *text += sprintf(*text, "%s", negated ? "!" : "");
    unsigned passing = 0;
    if (depth > 0 && !random_one_in(random, 3)) {
        bool either = random_one_in(random, 2);
        *text += sprintf(*text, "(");
        unsigned left = invent_filter(random, all, depth - 1, text);
        *text += sprintf(*text, "%s", either ? " | " : " ");
        unsigned right = invent_filter(random, all, depth - 1, text);
        *text += sprintf(*text, ")");
        passing = either ? left | right : left & right;
    } else {
        int kind = random_below(random, KINDS);
        int least = random_below(random, 2);
        *text += sprintf(*text, "%s%s", kind_names[kind], least > 0 ? ".number >= 1" : "");
        for (int i = 0; i <= all->count; i++) {
            passing |= (unsigned)(all->numbers[i][kind] >= least || all->numbers[0][kind] >= least)
                       << i;
        }
    }
    return negated ? ~passing : passing;
}

static void populate(random_source *random, qn_world *world, holders *all) {
    assert_ok(qn_world_clear(world));
    all->count = random_below(random, MOST_ENTITIES + 1);
    for (int i = 0; i <= all->count; i++) {
        qn_entity entity = i == 0 ? 0 : qn_spawn(world);
        for (int kind = 0; kind < KINDS; kind++) {
            int32_t number = random_one_in(random, 2) ? ABSENT : random_below(random, 2);
            all->numbers[i][kind] = number;
            qn_component component = qn_component_id(kind_names[kind], strlen(kind_names[kind]));
            if (number != ABSENT && i == 0) {
                assert_ok(qn_set_resource_id(world, component, sizeof number, &number));
            } else if (number != ABSENT) {
                assert_ok(qn_set_id(world, entity, component, sizeof number, &number));
            }
        }
    }
}

static void random_conditions_hold_as_a_plain_model_says(void **state) {
    fixture *test = *state;
    prepare(test);
    random_source random = {1};
    for (int round = 0; round < 2000; round++) {
        holders all;
        populate(&random, test->world, &all);
        char text[512];
        char *end = text + sprintf(text, "Entity, ");
        unsigned passing = invent_filter(&random, &all, 3, &end);
        unsigned tested = all.count == 0 ? 1U : (2U << all.count) - 2;
        if (runs(test, text) != ((passing & tested) != 0)) {
            fail_test("in round %d, \"%s\" is wrong", round, text);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(when_tests_resources_in_a_world_with_or_without_entities),
        STORAGE_TESTS(when_sees_each_change_of_a_resource_once),
        cmocka_unit_test(when_waits_for_the_system_that_writes_its_resource),
        STORAGE_TESTS(a_term_is_about_the_resource_if_only_that_is_fetched),
        STORAGE_TESTS(random_conditions_hold_as_a_plain_model_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
