#include "support/dump.h"
#include "support/fixture.h"

#include <stdlib.h>

QN_COMPONENT(Count, (int32_t, n));
QN_COMPONENT(Label, (qn_string, text));
QN_TAG(Marker);

static void a_world_needs_no_description_and_starts_empty(void **state) {
    (void)state;
    qn_world *world = qn_world_create(NULL);
    const qn_world_stats stats = qn_world_get_stats(world);
    assert_int_equal(stats.entities, 0);
    assert_int_equal(stats.components, 4);
    assert_int_equal(stats.links, 0);
    assert_false(qn_is_deferred(world));
    qn_world_destroy(world);
    qn_world_destroy(NULL);
}

static void another_header_version_or_too_many_threads_make_no_world(void **state) {
    (void)state;
    fixture test = {0};
    qn_world_desc desc = fixture_describe(&test, NULL);
    // A description from other headers cannot be read, so its handler is not called.
    assert_null(qn_world_create_abi(QN_ABI_VERSION + 1, &desc));
    assert_int_equal(test.unclaimed_errors, 0);
    desc.threads = QN_MAX_THREADS + 1;
    assert_null(qn_world_create(&desc));
    assert_reported(&test, QN_ERROR_LIMIT, "256");
    fixture_close(&test);
}

static void fill(qn_world *world) {
    qn_spawn(world, QN(Count, {1}), QN(Marker));
    qn_spawn(world, QN(Label, {"two"}));
    qn_spawn(world, QN(Count, {3}), QN(Label, {"three"}));
    qn_spawn(world, QN(Marker));
}

static void the_order_of_registration_does_not_show(void **state) {
    fixture *test = *state;
    fixture other;
    fixture_open(&other, NULL);
    assert_ok(QN_REGISTER(test->world, Count, Label, Marker));
    assert_ok(QN_REGISTER(other.world, Marker, Label, Count));
    fill(test->world);
    fill(other.world);
    char *expected = dump_world(test->world);
    assert_contains(expected, "\n  Count {n: 3}\n  Label {text: \"three\"}\n");
    assert_dump(other.world, expected);
    free(expected);
    fixture_close(&other);
}

static void statistics_count_entities_links_tables_and_moves(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Count, Label));
    qn_register(world, Marker, .is.sparse = true);
    const qn_entity parent = qn_spawn(world, QN(Count));
    const qn_entity child = qn_spawn(world, QN(Count));
    const qn_world_stats before = qn_world_get_stats(world);
    assert_int_equal(before.row_moves, 0);
    assert_ok(qn_link(world, child, ChildOf, parent));
    assert_ok(qn_add(world, child, Marker));
    assert_ok(qn_set(world, child, Count, {1}));
    assert_int_equal(qn_world_get_stats(world).row_moves, 0);
    assert_ok(qn_add(world, child, Label));
    const qn_world_stats after = qn_world_get_stats(world);
    assert_int_equal(after.entities, 2);
    assert_int_equal(after.components, 7);
    assert_int_equal(after.links, 1);
    assert_int_equal(after.tables, before.tables + 1);
    assert_int_equal(after.row_moves, 1);
}

static void clearing_keeps_components_and_queries(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Count, Label, Marker));
    qn_query *query = fixture_query(test, "Count");
    fill(test->world);
    assert_ok(qn_set_resource(test->world, Count, {5}));
    assert_ok(qn_world_clear(test->world));
    assert_dump(test->world, "order");
    assert_null(qn_get_resource(test->world, Count));
    fill(test->world);
    assert_int_equal(qn_query_count(query), 2);
}

static void only_the_outermost_end_applies_the_queue(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Count));
    qn_defer_begin(world);
    qn_defer_begin(world);
    const qn_entity entity = qn_spawn(world, QN(Count, {1}));
    assert_ok(qn_set(world, entity, Count, {2}));
    assert_ok(qn_defer_end(world));
    assert_true(qn_is_deferred(world));
    assert_false(qn_alive(world, entity));
    assert_ok(qn_defer_end(world));
    assert_false(qn_is_deferred(world));
    assert_int_equal(qn_get(world, entity, Count)->n, 2);
}

typedef struct visit {
    qn_entity entity;
    int32_t seen;
    int calls;
    qn_status result;
    int drops;
} visit;

static qn_status look(qn_world *world, void *context) {
    visit *guest = context;
    guest->calls++;
    assert_false(qn_is_deferred(world));
    guest->seen = qn_get(world, guest->entity, Count)->n;
    return guest->result == QN_OK ? QN_OK : qn_fail(world, guest->result, "the visit failed");
}

static void miss(const qn_world *world, void *context) {
    assert_non_null(world);
    ((visit *)context)->drops++;
}

static void a_deferred_call_takes_its_turn_and_the_first_failure_is_returned(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Count));
    const qn_entity entity = qn_spawn(world, QN(Count, {1}));
    visit visits[] = {{entity, 0, 0, QN_OK, 0},
                      {entity, 0, 0, QN_ERROR_IO, 0},
                      {entity, 0, 0, QN_ERROR_LIMIT, 0}};
    assert_ok(qn_defer(world, look, miss, &visits[0]));
    assert_int_equal(visits[0].seen, 1);

    qn_defer_begin(world);
    for (int32_t i = 1; i < 3; i++) {
        assert_ok(qn_set(world, entity, Count, {i + 1}));
        assert_ok(qn_defer(world, look, miss, &visits[i]));
    }
    assert_int_equal(visits[1].calls, 0);
    assert_status(qn_defer_end(world), QN_ERROR_IO);
    assert_reported(test, QN_ERROR_LIMIT, "the visit failed");
    assert_int_equal(visits[1].seen, 2);
    assert_int_equal(visits[2].seen, 3);
}

static void a_deferred_call_whose_turn_never_comes_is_dropped(void **state) {
    (void)state;
    fixture test;
    fixture_open(&test, NULL);
    visit guest = {.seen = -1};
    qn_defer_begin(test.world);
    assert_ok(qn_defer(test.world, look, miss, &guest));
    fixture_close(&test);
    assert_int_equal(guest.calls, 0);
    assert_int_equal(guest.drops, 1);
    assert_int_equal(guest.seen, -1);
}

static void destroy_the_world(qn_iter *it, void *context) {
    (void)it;
    qn_world_destroy(context);
}

static void a_world_is_not_destroyed_during_a_step(void **state) {
    fixture *test = *state;
    const qn_entity entity = qn_spawn(test->world);
    qn_system_desc system = {
        .name = "vandal", .query = "Entity", .batch = destroy_the_world, .context = test->world};
    assert_ok(qn_system_add(test->world, &system));
    qn_step(test->world, 0);
    assert_reported(test, QN_ERROR_STATE, "");
    assert_true(qn_alive(test->world, entity));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_needs_no_description_and_starts_empty),
        cmocka_unit_test(another_header_version_or_too_many_threads_make_no_world),
        WORLD_TEST(the_order_of_registration_does_not_show),
        WORLD_TEST(statistics_count_entities_links_tables_and_moves),
        WORLD_TEST(clearing_keeps_components_and_queries),
        WORLD_TEST(only_the_outermost_end_applies_the_queue),
        WORLD_TEST(a_deferred_call_takes_its_turn_and_the_first_failure_is_returned),
        cmocka_unit_test(a_deferred_call_whose_turn_never_comes_is_dropped),
        WORLD_TEST(a_world_is_not_destroyed_during_a_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
