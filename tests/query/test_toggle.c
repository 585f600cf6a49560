// What Lua cannot reach of toggling. tests/lua/cases_toggle.lua has the model of every reader.
#include "support/dump.h"
#include "support/fixture.h"

#include <stdlib.h>

QN_COMPONENT(Lamp, (int32_t, light));
QN_COMPONENT(Post, (int32_t, height));

enum {
    LAMPS = 300
};

static bool is_lit(size_t number) {
    return number % 7 < 4 || number > 200;
}

static void populate(fixture *test, qn_entity *lamps) {
    qn_register(test->world, Lamp, .is.sparse = test->sparse);
    QN_REGISTER(test->world, Post);
    for (int32_t i = 0; i < LAMPS; i++) {
        lamps[i] = qn_spawn(test->world, QN(Lamp, {i}), QN(Post, {i}));
    }
}

static void switch_some_off(qn_world *world, const qn_entity *lamps) {
    for (size_t i = 0; i < LAMPS; i++) {
        assert_ok(qn_toggle(world, lamps[i], Lamp, is_lit(i)));
    }
}

static void a_batch_has_an_optional_component_on_in_all_rows_or_in_none(void **state) {
    fixture *test = *state;
    qn_entity lamps[LAMPS];
    populate(test, lamps);
    qn_query *optional = fixture_query(test, "Post ?mut Lamp");
    qn_query *asking = fixture_query(test, "Post has(Lamp)");
    switch_some_off(test->world, lamps);
    assert_int_equal(qn_get(test->world, lamps[5], Lamp)->light, 5);
    assert_int_equal(qn_world_get_stats(test->world).row_moves, 0);
    size_t rows = 0;
    for (int masked = 0; masked < 2; masked++) {
        qn_iter it = masked ? qn_query_iter_masked(optional) : qn_query_iter(optional);
        for (; qn_next(&it); rows += it.count) {
            const Post *post = qn_read(&it, Post);
            const Lamp *lamp = qn_write(&it, Lamp);
            for (size_t i = 0; i < it.count; i++) {
                assert_int_equal(lamp != NULL, is_lit((size_t)post[i].height));
                assert_true(lamp == NULL || lamp[i].light == post[i].height);
            }
        }
    }
    for (qn_iter it = qn_query_iter(asking); qn_next(&it); rows += it.count) {
        for (size_t i = 0; i < it.count; i++) {
            assert_int_equal(qn_batch_has(&it, Lamp), is_lit((size_t)qn_read(&it, Post)[i].height));
        }
    }
    assert_int_equal(rows, 3 * LAMPS);
    assert_int_equal(qn_query_match(fixture_query(test, "Lamp"), lamps[5], NULL), QN_MATCH_NO);
}

static void a_monitor_and_an_index_lose_what_is_off(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_entity lamps[LAMPS];
    populate(test, lamps);
    qn_monitor *monitor = qn_monitor_create(world, &(qn_monitor_desc){.filter = "Lamp"});
    qn_index *index = qn_index_create(world, "Lamp.light");
    qn_turnover turnover;
    assert_ok(qn_monitor_poll(monitor, false, &turnover));
    for (int round = 0; round < 4; round++) {
        bool on = round % 2 == 1;
        assert_ok(qn_toggle(world, lamps[9], Lamp, on));
        assert_ok(qn_monitor_poll(monitor, false, &turnover));
        assert_int_equal(turnover.left_count, !on);
        assert_int_equal(turnover.entered_count, on);
        assert_int_equal(qn_index_first(world, index, qn_scalar_int(9)), on ? lamps[9] : 0);
    }
    qn_monitor_destroy(monitor);
}

static void burn(qn_iter *it, void *context) {
    (void)context;
    Lamp *lamp = qn_write(it, Lamp);
    for (size_t i = 0; i < it->count; i++) {
        if (--lamp[i].light <= 0) {
            qn_toggle(it->world, it->entities[i], Lamp, false);
        }
    }
}

static void rust(qn_iter *it, void *context) {
    (void)context;
    Post *post = qn_write(it, Post);
    for (size_t i = 0; i < it->count; i++) {
        post[i].height++;
    }
}

static void the_first_toggle_may_come_from_a_parallel_system_in_mid_step(void **state) {
    (void)state;
    fixture test;
    fixture_open(&test, &(qn_world_desc){.threads = 3, .checks = QN_CHECKS_ON});
    qn_entity lamps[LAMPS];
    populate(&test, lamps);
    const qn_system_desc systems[] = {
        {.name = "burn", .query = "mut Lamp", .batch = burn, .parallel = true, .grain = 64},
        {.name = "rust", .query = "mut Post, !Lamp", .batch = rust, .after = "burn"}};
    assert_ok(qn_system_add(test.world, &systems[0]));
    assert_ok(qn_system_add(test.world, &systems[1]));
    for (int i = 0; i < 100; i++) {
        assert_ok(qn_step(test.world, 0));
    }
    for (int32_t i = 1; i < LAMPS; i++) {
        assert_int_equal(qn_get(test.world, lamps[i], Lamp)->light, i > 100 ? i - 100 : 0);
        assert_int_equal(qn_get(test.world, lamps[i], Post)->height, i > 100 ? i : 101);
    }
    fixture_close(&test);
}

static qn_status change(qn_world *world, qn_entity lamp, int number) {
    return number == 3 ? qn_remove(world, lamp, Lamp) : qn_toggle(world, lamp, Lamp, number == 1);
}

static void a_toggle_that_runs_out_of_memory_changes_nothing(void **state) {
    (void)state;
    size_t failures = 0;
    size_t refusals = 1;
    for (size_t nth = 1; refusals > 0; nth++) {
        fixture test;
        fixture_open(&test, NULL);
        qn_world *world = test.world;
        QN_REGISTER(world, Lamp);
        qn_entity lamp = qn_spawn(world, QN(Lamp, {1}));
        qn_query *lit = fixture_query(&test, "Lamp");
        for (int number = 0; number < 4; number++) {
            char *before = dump_world(world);
            size_t components = qn_world_get_stats(world).components;
            allocator_fail(&test.allocator, nth, FAIL_ONCE);
            qn_status status = change(world, lamp, number);
            allocator_recover(&test.allocator);
            if (status != QN_OK) {
                failures++;
                assert_reported(&test, QN_ERROR_MEMORY, "memory");
                assert_dump(world, before);
                assert_int_equal(qn_world_get_stats(world).components, components);
                assert_int_equal(qn_query_count(lit), number % 2 == 0);
                assert_ok(change(world, lamp, number));
            }
            free(before);
            assert_int_equal(qn_query_count(lit), number == 1);
        }
        assert_int_equal(qn_components_of(world, lamp, NULL, 0), 0);
        refusals = test.allocator.refusals;
        fixture_close(&test);
    }
    assert_true(failures > 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_batch_has_an_optional_component_on_in_all_rows_or_in_none),
        STORAGE_TESTS(a_monitor_and_an_index_lose_what_is_off),
        cmocka_unit_test(the_first_toggle_may_come_from_a_parallel_system_in_mid_step),
        cmocka_unit_test(a_toggle_that_runs_out_of_memory_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
