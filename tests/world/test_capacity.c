// Reserving memory, and giving it back.
#include "support/dump.h"
#include "support/fixture.h"

#include <stdlib.h>

QN_COMPONENT(Spot, (float, x), (float, y));
QN_COMPONENT(Heat, (int32_t, degrees));
QN_COMPONENT(Label, (qn_string, text));
QN_TAG(Bullet);
QN_TAG(Likes);

enum {
    MANY = 5000
};

static qn_world *prepare(const fixture *test) {
    assert_ok(QN_REGISTER(test->world, Spot, Label));
    qn_register(test->world, Heat, .is.sparse = test->sparse);
    qn_register(test->world, Bullet, .required = {QN_ID(Spot)});
    return test->world;
}

static void reserved_entities_of_several_kinds_are_spawned_without_allocating(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test);
    qn_query *moved = fixture_query(test, ">Spot");
    qn_entity parent = qn_spawn(world);
    assert_ok(qn_world_reserve(world, MANY, QN_ID(Heat), QN_ID(Label), QN_ID(ChildOf)));
    assert_ok(qn_world_reserve(world, MANY, QN_ID(Bullet), QN_ID(Bullet)));
    size_t allocations = test->allocator.allocations;
    for (int i = 0; i < MANY; i++) {
        assert_true(qn_spawn(world, QN(Bullet)) != 0);
        assert_ok(qn_link(world, qn_spawn(world, QN(Heat, {i}), QN(Label)), ChildOf, parent));
    }
    assert_int_equal(test->allocator.allocations, allocations);
    assert_int_equal(qn_query_count(moved), MANY);
    assert_ok(qn_world_reserve(world, MANY / 2, QN_ID(Bullet)));
    assert_int_equal(test->allocator.allocations, allocations);
}

// Bullet requires Spot, which keeps all of these off the shortcuts.
static void change_through_transactions(qn_world *world) {
    enum {
        COUNT = 200
    };
    qn_entity entities[COUNT];
    qn_entity parent = qn_spawn(world, QN(Bullet));
    assert_ok(qn_spawn_many(world, COUNT, entities, QN(Bullet), QN(Heat)));
    const qn_value heat = QN(Heat, {1});
    const qn_component bullet = QN_ID(Bullet);
    assert_ok(qn_modify(world, entities[0], &heat, 1, &bullet, 1));
    assert_ok(qn_replace(world, parent, ChildOf, .entities = entities, .count = COUNT));
    assert_ok(qn_unlink_all(world, entities[0], ChildOf));
    qn_defer_begin(world);
    assert_ok(qn_link(world, entities[0], ChildOf, parent));
    assert_ok(qn_defer_end(world));
    assert_ok(qn_splice(world, parent, ChildOf, 0, COUNT / 2, .despawn_dropped = true));
    assert_ok(qn_despawn(world, parent));
    assert_int_equal(qn_world_get_stats(world).entities, 0);
}

static void repeating_the_same_transactions_allocates_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test);
    change_through_transactions(world);
    change_through_transactions(world);
    size_t allocations = test->allocator.allocations;
    change_through_transactions(world);
    assert_int_equal(test->allocator.allocations, allocations);
}

static void even_the_first_splice_and_unlink_of_reserved_links_allocate_nothing(void **state) {
    static qn_entity entities[MANY];
    fixture *test = *state;
    qn_world *world = prepare(test);
    qn_register(world, Likes, .is = {.relation = true, .many = true});
    qn_entity parent = qn_spawn(world);
    assert_ok(qn_spawn_many(world, MANY, entities, QN(Spot)));
    for (int i = 0; i < MANY; i++) {
        assert_ok(qn_link(world, parent, Likes, entities[i]));
    }
    assert_ok(qn_world_reserve(world, MANY, QN_ID(Spot), QN_ID(ChildOf)));
    size_t allocations = test->allocator.allocations;
    assert_ok(qn_replace(world, parent, ChildOf, .entities = entities, .count = MANY));
    assert_ok(qn_splice(world, parent, ChildOf, 0, MANY - 1, .count = 0));
    assert_ok(qn_unlink_all(world, parent, Likes));
    assert_int_equal(test->allocator.allocations, allocations);
    assert_int_equal(qn_world_get_stats(world).links, 1);
}

static void a_large_bulk_spawn_keeps_no_copy_of_its_values(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test);
    assert_ok(qn_world_reserve(world, MANY, QN_ID(Bullet)));
    size_t bytes = test->allocator.live_bytes;
    assert_ok(qn_spawn_many(world, MANY, NULL, QN(Bullet)));
    assert_int_equal(test->allocator.live_bytes, bytes);
}

static qn_entity fill_and_thin(qn_world *world) {
    static qn_entity entities[MANY];
    assert_ok(qn_spawn_many(world, MANY, entities, QN(Spot), QN(Heat), QN(Label)));
    assert_ok(qn_despawn_many(world, entities + 100, MANY - 100));
    assert_ok(qn_set(world, entities[99], Label, {"kept"}));
    return entities[99];
}

static void shrinking_frees_unused_rows_and_keeps_values_and_changes(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test);
    qn_query *warmed = fixture_query(test, ">Heat");
    qn_entity last = fill_and_thin(world);
    for (qn_iter it = qn_query_iter(warmed); qn_next(&it);) {
    }
    assert_ok(qn_set(world, last, Heat, {40}));
    char *before = dump_world(world);
    size_t bytes = test->allocator.live_bytes;
    assert_ok(qn_world_shrink(world));
    size_t row = sizeof(qn_entity) + sizeof(Spot) + sizeof(Heat) + sizeof(Label);
    assert_true(test->allocator.live_bytes + (MANY - 100) * row <= bytes);
    assert_dump(world, before);
    assert_int_equal(qn_query_count(warmed), 1);
    assert_int_equal(qn_get(world, last, Heat)->degrees, 40);
    fill_and_thin(world);
    assert_int_equal(qn_query_count(warmed), 101);
    free(before);
}

static void a_failed_allocation_in_either_changes_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test);
    fixture_query(test, "+Heat >Spot");
    fill_and_thin(world);
    char *before = dump_world(world);
    size_t failures = 0;
    for (bool failed = true; failed; failures += failed) {
        allocator_fail(&test->allocator, failures + 1, FAIL_ONCE);
        failed = qn_world_shrink(world) != QN_OK ||
                 qn_world_reserve(world, 300, QN_ID(Spot), QN_ID(Heat), QN_ID(Label),
                                  QN_ID(ChildOf)) != QN_OK;
        allocator_recover(&test->allocator);
        if (failed) {
            assert_reported(test, QN_ERROR_MEMORY, "");
        }
        assert_dump(world, before);
        assert_ok(qn_world_reserve(world, 300, QN_ID(Spot), QN_ID(Heat), QN_ID(Label)));
    }
    assert_true(failures > 10);
    free(before);
}

static void a_wrong_request_is_refused_with_its_cause(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_refused(test, qn_world_reserve(world, 1, QN_ID(Spot)), QN_ERROR_NOT_FOUND, "Spot");
    assert_refused(test, qn_world_reserve_ids(world, SIZE_MAX, NULL, 0), QN_ERROR_LIMIT, "limit");
    assert_refused(test, qn_world_reserve_ids(world, 1, NULL, 1), QN_ERROR_INVALID, "null");
    qn_defer_begin(world);
    assert_refused(test, qn_world_reserve_ids(world, 1, NULL, 0), QN_ERROR_STATE, "queued");
    assert_refused(test, qn_world_shrink(world), QN_ERROR_STATE, "queued");
    assert_ok(qn_defer_end(world));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(reserved_entities_of_several_kinds_are_spawned_without_allocating),
        STORAGE_TESTS(repeating_the_same_transactions_allocates_nothing),
        WORLD_TEST(even_the_first_splice_and_unlink_of_reserved_links_allocate_nothing),
        STORAGE_TESTS(a_large_bulk_spawn_keeps_no_copy_of_its_values),
        STORAGE_TESTS(shrinking_frees_unused_rows_and_keeps_values_and_changes),
        STORAGE_TESTS(a_failed_allocation_in_either_changes_nothing),
        WORLD_TEST(a_wrong_request_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
