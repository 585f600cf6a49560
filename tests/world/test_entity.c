// What the model test leaves out: messages, malformed calls, aliasing and large numbers.
#include "support/dump.h"
#include "support/fixture.h"

#include <stdlib.h>

QN_COMPONENT(Count, (int32_t, n));
QN_COMPONENT(Label, (qn_string, text));
QN_TAG(Marker);
QN_COMPONENT(Unregistered, (int32_t, n));

static qn_world *prepared(const fixture *test) {
    qn_register(test->world, Count, .is.sparse = test->sparse);
    qn_register(test->world, Label, .is.sparse = test->sparse);
    qn_register(test->world, Marker, .is.sparse = test->sparse);
    return test->world;
}

static void a_stale_handle_is_named_in_the_message(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    const qn_entity entity = qn_spawn(world);
    char path[32];
    qn_path(world, entity, path, sizeof path);
    assert_ok(qn_despawn(world, entity));
    assert_refused(test, qn_add(world, entity, Count), QN_ERROR_DEAD, path);
    assert_refused(test, qn_remove(world, entity, Count), QN_ERROR_DEAD, path);
    assert_refused(test, qn_clear(world, entity), QN_ERROR_DEAD, path);
    assert_null(qn_get_mut(world, entity, Count));
    assert_reported(test, QN_ERROR_DEAD, path);
}

static void malformed_calls_are_refused_and_change_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    const qn_entity entity = qn_spawn(world, QN(Count, {1}));
    const int64_t wide = 2;
    char *before = dump_world(world);
    assert_refused(test, qn_set(world, entity, Unregistered, {1}), QN_ERROR_NOT_FOUND, "regist");
    assert_refused(test, qn_add(world, entity, Unregistered), QN_ERROR_NOT_FOUND, "regist");
    assert_refused(test, qn_remove(world, entity, Unregistered), QN_ERROR_NOT_FOUND, "regist");
    assert_refused(test, qn_add_id(world, entity, (qn_component){0}), QN_ERROR_NOT_FOUND, "");
    assert_refused(test, qn_set_id(world, entity, QN_ID(Count), sizeof wide, &wide),
                   QN_ERROR_INVALID, "Count");
    assert_refused(test, qn_add(world, entity, ChildOf), QN_ERROR_INVALID, "ChildOf");
    assert_refused(test, qn_add(world, entity, IsResource), QN_ERROR_INVALID, "IsResource");
    assert_null(qn_get(world, entity, Unregistered));
    assert_reported(test, QN_ERROR_NOT_FOUND, "regist");
    assert_null(qn_get_id(world, entity, QN_ID(Count), sizeof wide));
    assert_reported(test, QN_ERROR_INVALID, "Count");
    assert_int_equal(qn_spawn(world, QN(Label, {"x"}), QN(Count), QN(Count)), 0);
    assert_reported(test, QN_ERROR_CONFLICT, "Count");
    assert_int_equal(qn_spawn(world, QN(Label, {"x"}), QN(Unregistered)), 0);
    assert_reported(test, QN_ERROR_NOT_FOUND, "regist");
    assert_refused(test, qn_spawn_many(world, SIZE_MAX, NULL, QN(Count)), QN_ERROR_LIMIT, "");
    assert_dump(world, before);
    free(before);
}

static void one_dead_entity_stops_a_bulk_despawn(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_entity entities[3];
    assert_ok(qn_spawn_many(world, 3, entities, QN(Count)));
    assert_ok(qn_despawn(world, entities[2]));
    assert_refused(test, qn_despawn_many(world, entities, 3), QN_ERROR_DEAD, "");
    assert_int_equal(qn_world_get_stats(world).entities, 2);
}

static void a_bulk_despawn_may_list_a_parent_with_its_child(void **state) {
    qn_world *world = prepared(*state);
    qn_entity entities[3];
    assert_ok(qn_spawn_many(world, 3, entities, QN(Label)));
    assert_ok(qn_link(world, entities[0], ChildOf, entities[1]));
    assert_ok(qn_link(world, entities[2], ChildOf, entities[1]));
    assert_ok(qn_despawn_many(world, entities, 3));
    assert_dump(world, "order");
}

static void a_bulk_despawn_may_take_its_list_from_a_batch(void **state) {
    qn_world *world = prepared(*state);
    assert_ok(qn_spawn_many(world, 100, NULL, QN(Label)));
    qn_iter it = qn_query_iter(fixture_query(*state, "Entity"));
    assert_true(qn_next(&it));
    assert_ok(qn_despawn_many(world, it.entities, it.count));
    assert_dump(world, "order");
}

static void bulk_calls_accept_nothing_to_do(void **state) {
    qn_world *world = prepared(*state);
    assert_ok(qn_spawn_many(world, 0, NULL, QN(Count)));
    assert_ok(qn_despawn_many(world, NULL, 0));
    assert_dump(world, "order");
}

static void a_bulk_spawn_gives_each_entity_its_row_of_the_arrays(void **state) {
    qn_world *world = prepared(*state);
    enum {
        TOTAL = 5000
    };
    Count counts[TOTAL];
    qn_entity entities[TOTAL];
    for (int32_t i = 0; i < TOTAL; i++) {
        counts[i].n = i;
    }
    assert_ok(qn_spawn_many(world, 10, entities, QN(Count)));
    assert_ok(qn_despawn_many(world, entities + 3, 5));
    assert_ok(
        qn_spawn_many(world, TOTAL, entities, QN_ARRAY(Count, counts), QN(Label), QN(Marker)));
    const qn_accessor accessor = qn_accessor_of(world, Count);
    for (size_t i = 0; i < TOTAL; i++) {
        assert_int_equal(qn_access(accessor, entities[i], Count)->n, i);
        assert_string_equal(qn_get(world, entities[i], Label)->text, "");
        assert_true(qn_has(world, entities[i], Marker));
    }
}

static void a_value_may_come_from_the_storage_that_the_call_grows(void **state) {
    qn_world *world = prepared(*state);
    qn_entity last = qn_spawn(world, QN(Count, {7}), QN(Label, {"seven"}));
    for (int i = 0; i < 600; i++) {
        const qn_value values[] = {{QN_ID(Count), sizeof(Count), qn_get(world, last, Count)},
                                   {QN_ID(Label), sizeof(Label), qn_get(world, last, Label)}};
        last = qn_spawn_values(world, values, COUNT_OF(values));
    }
    assert_string_equal(qn_get(world, last, Label)->text, "seven");
    for (int i = 0; i < 600; i++) {
        const qn_entity next = qn_spawn(world);
        assert_ok(qn_set_id(world, next, QN_ID(Count), sizeof(Count), qn_get(world, last, Count)));
        last = next;
    }
    assert_int_equal(qn_get(world, last, Count)->n, 7);
}

static void an_accessor_used_for_another_type_still_reads_rightly(void **state) {
    qn_world *world = prepared(*state);
    const qn_accessor early = qn_accessor_of(world, Count);
    assert_ok(QN_REGISTER(world, Unregistered));
    const qn_entity entity = qn_spawn(world, QN(Count, {1}), QN(Unregistered, {2}));
    assert_int_equal(qn_access(early, entity, Count)->n, 1);
    assert_int_equal(qn_access(early, entity, Unregistered)->n, 2);
    assert_null(qn_access(early, qn_spawn(world), Count));
}

static void listing_components_respects_the_capacity(void **state) {
    qn_world *world = prepared(*state);
    const qn_entity entity = qn_spawn(world, QN(Count), QN(Label), QN(Marker), QN(Name));
    qn_component listed[3] = {[2] = {.id = 42}};
    assert_int_equal(qn_components_of(world, entity, NULL, 0), 4);
    assert_int_equal(qn_components_of(world, entity, listed, 2), 4);
    assert_int_equal(listed[2].id, 42);
}

// All but the first of each run of spawns find their table by its hint.
static void every_spawn_takes_the_defaults_that_hold_then(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    for (int32_t wanted = 7; wanted < 10; wanted++) {
        qn_register(world, Count, .fields = {{.name = "n", QN_DEFAULT(int32_t, wanted)}});
        for (int i = 0; i < 4; i++) {
            const qn_entity entity = qn_spawn(world, QN(Count), QN(Marker));
            assert_int_equal(qn_get(world, entity, Count)->n, wanted);
        }
    }
}

static void steady_churn_allocates_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    size_t allocations = 0;
    for (int round = 0; round < 1000; round++) {
        const qn_entity entity = qn_spawn(world, QN(Count, {round}));
        assert_ok(qn_add(world, entity, Marker));
        assert_ok(qn_remove(world, entity, Count));
        assert_ok(qn_despawn(world, entity));
        allocations = round < 2 ? test->allocator.allocations : allocations;
    }
    assert_int_equal(test->allocator.allocations, allocations);
}

static void expect_modified(const qn_event *event, void *context) {
    *(int *)context +=
        qn_has(event->world, event->entity, Label) && !qn_has(event->world, event->entity, Marker);
}

static void a_modification_is_made_whole_or_not_at_all(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    const qn_entity entity = qn_spawn(world, QN(Marker));
    int seen_whole = 0;
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                         .component = QN_ID(Count),
                                                         .callback = expect_modified,
                                                         .context = &seen_whole}));
    const Count count = {3};
    const Label label = {"three"};
    const qn_value values[] = {{QN_ID(Count), sizeof count, &count},
                               {QN_ID(Label), sizeof label, &label}};
    const qn_component removed[] = {QN_ID(Marker), QN_ID(Count), QN_ID(Unregistered)};
    assert_refused(test, qn_modify(world, entity, values, 2, removed, 3), QN_ERROR_NOT_FOUND,
                   "Unregistered");
    qn_status status = QN_ERROR_MEMORY;
    for (size_t nth = 1; status != QN_OK; nth++) {
        assert_int_equal(qn_components_of(world, entity, NULL, 0), 1);
        assert_true(qn_has(world, entity, Marker));
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        status = qn_modify(world, entity, values, 2, removed, 2);
        allocator_recover(&test->allocator);
        if (status != QN_OK) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
        }
    }
    assert_int_equal(seen_whole, 1);
    assert_int_equal(qn_get(world, entity, Count)->n, 3);

    qn_defer_begin(world);
    assert_ok(qn_modify(world, entity, NULL, 0, removed, 2));
    assert_true(qn_has(world, entity, Count));
    assert_ok(qn_defer_end(world));
    assert_false(qn_has(world, entity, Count));
    assert_string_equal(qn_get(world, entity, Label)->text, "three");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_stale_handle_is_named_in_the_message),
        STORAGE_TESTS(malformed_calls_are_refused_and_change_nothing),
        STORAGE_TESTS(one_dead_entity_stops_a_bulk_despawn),
        STORAGE_TESTS(a_bulk_despawn_may_list_a_parent_with_its_child),
        STORAGE_TESTS(a_bulk_despawn_may_take_its_list_from_a_batch),
        STORAGE_TESTS(bulk_calls_accept_nothing_to_do),
        STORAGE_TESTS(a_bulk_spawn_gives_each_entity_its_row_of_the_arrays),
        STORAGE_TESTS(a_value_may_come_from_the_storage_that_the_call_grows),
        STORAGE_TESTS(an_accessor_used_for_another_type_still_reads_rightly),
        STORAGE_TESTS(listing_components_respects_the_capacity),
        STORAGE_TESTS(a_modification_is_made_whole_or_not_at_all),
        STORAGE_TESTS(every_spawn_takes_the_defaults_that_hold_then),
        STORAGE_TESTS(steady_churn_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
