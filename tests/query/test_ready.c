// The ready batches of a query with many small tables follow the world.
#include "query/match/matcher.h"
#include "support/fixture.h"
#include "support/random.h"

#include <stdio.h>

QN_COMPONENT(Number, (int32_t, value));
QN_COMPONENT(Extra, (int32_t, value));
QN_TAG(Mark);

enum {
    TAGS = 8,
    CROWD = 600
};

static qn_component tags[TAGS];
static qn_entity crowd[CROWD];

static void spawn_crowd(qn_world *world) {
    QN_REGISTER(world, Number, Extra);
    for (int bit = 0; bit < TAGS; bit++) {
        char name[16];
        snprintf(name, sizeof name, "Mark%d", bit);
        qn_type type = *QN_TYPE(Mark);
        type.name = name;
        tags[bit] = qn_component_register(world, &(qn_component_desc){.type = &type});
    }
    for (int32_t i = 0; i < CROWD; i++) {
        crowd[i] = qn_spawn(world, QN(Number, {i}));
        for (int bit = 0; bit < TAGS; bit++) {
            assert_ok((i >> bit & 1) != 0 ? qn_add_id(world, crowd[i], tags[bit]) : QN_OK);
        }
    }
}

static void check_batch(const qn_world *world, const qn_iter *it) {
    const Number *number = qn_read(it, Number);
    const Extra *extra = qn_read(it, Extra);
    for (size_t i = 0; i < it->count; i++) {
        assert_ptr_equal(&number[i], qn_get(world, it->entities[i], Number));
        assert_int_equal(it->entities[i], crowd[number[i].value]);
        assert_ptr_equal(extra == NULL ? NULL : &extra[i], qn_get(world, it->entities[i], Extra));
    }
}

static size_t run_checked(const qn_world *world, qn_query *query, size_t most) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); count < most && qn_next(&it); count += it.count) {
        check_batch(world, &it);
    }
    return count;
}

static void change_one(qn_world *world, random_source *random) {
    qn_entity entity = crowd[random_below(random, CROWD)];
    qn_component component = tags[random_below(random, TAGS)];
    if (random_one_in(random, 3)) {
        component = QN_ID(Extra);
    }
    assert_ok(random_one_in(random, 2) ? qn_add_id(world, entity, component)
                                       : qn_remove_id(world, entity, component));
}

static void runs_follow_rows_and_columns_that_move(void **state) {
    fixture *test = *state;
    random_source random = {1};
    spawn_crowd(test->world);
    // It takes some tables whole, and tests the rows of the others.
    qn_query *query = fixture_query(test, "Number ?Extra, !Mark0 | !Mark5 | Number.value >= 0");
    for (int round = 0; round < 100; round++) {
        for (int i = random_below(&random, 20); i > 0; i--) {
            change_one(test->world, &random);
        }
        if (random_one_in(&random, 10)) {
            assert_ok(qn_world_shrink(test->world));
        }
        run_checked(test->world, query, (size_t)random_below(&random, CROWD));
        assert_int_equal(run_checked(test->world, query, SIZE_MAX), CROWD);
        assert_int_equal(qn_query_count(query), CROWD);
    }
}

static void a_read_after_a_direct_change_gives_the_values_where_they_now_lie(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Number);
    qn_register(test->world, Extra, .is.sparse = true);
    qn_entity first = qn_spawn(test->world, QN(Number, {7}), QN(Extra, {8}));
    qn_iter it = qn_query_iter(fixture_query(test, "Number ?Extra"));
    assert_true(qn_next(&it));
    for (int i = 0; i < 10000; i++) {
        qn_spawn(test->world, QN(Number, {0}));
    }
    assert_ptr_equal(qn_read(&it, Number), qn_get(test->world, first, Number));
    assert_ptr_equal(qn_read(&it, Extra), qn_get(test->world, first, Extra));
    assert_false(qn_next(&it));
    assert_refused(test, it.status, QN_ERROR_STATE, "structure was changed");
}

static void a_run_that_is_left_early_does_not_look_at_all_tables(void **state) {
    fixture *test = *state;
    spawn_crowd(test->world);
    qn_query *query = fixture_query(test, "Number");
    assert_int_not_equal(qn_query_first(query), 0);
    assert_true(query->matcher->tables.count >= 1 << TAGS);
    assert_in_range(query->matcher->ready.batches.count, 0, 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(runs_follow_rows_and_columns_that_move),
        WORLD_TEST(a_read_after_a_direct_change_gives_the_values_where_they_now_lie),
        WORLD_TEST(a_run_that_is_left_early_does_not_look_at_all_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
