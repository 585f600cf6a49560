// Whatever ends a value, its `free` hook runs exactly once.
#include "support/fixture.h"
#include "support/tracker.h"

QN_TAG(Marker);
QN_COMPONENT(Crate, (qn_string, label), (Tracked, pair, 2), (Tracked, more, QN_LIST));
QN_COMPONENT(Ticket, (int, number));

// Static, because the world outlives each test's body.
static tracker lives;
static int ticket_frees[8];

static qn_world *with_tracked(const fixture *test) {
    lives = (tracker){0};
    qn_register(test->world, Tracked, .is.sparse = test->sparse, .hooks = tracker_hooks(&lives));
    qn_register(test->world, Crate, .is.sparse = test->sparse);
    assert_ok(QN_REGISTER(test->world, Marker));
    return test->world;
}

#define assert_living(count) \
    (assert_int_equal(lives.living, count), assert_int_equal(lives.faults, 0))

static void end_world(fixture *test) {
    qn_world_destroy(test->world);
    test->world = NULL;
}

static void every_end_of_a_value_frees_it_once(void **state) {
    qn_world *world = with_tracked(*state);
    qn_entity entities[5];
    assert_ok(qn_spawn_many(world, COUNT_OF(entities), entities, QN(Tracked)));
    assert_ok(qn_set(world, entities[0], Tracked, {.number = 1}));
    assert_ok(qn_add(world, entities[0], Tracked));
    assert_living(5);
    assert_ok(qn_remove(world, entities[0], Tracked));
    assert_living(4);
    assert_ok(qn_clear(world, entities[1]));
    assert_living(3);
    assert_ok(qn_despawn(world, entities[2]));
    assert_living(2);
    assert_ok(qn_world_clear(world));
    assert_living(0);
    qn_spawn(world, QN(Tracked));
    assert_ok(qn_set_resource(world, Tracked));
    assert_living(2);
    end_world(*state);
    assert_living(0);
}

static void growth_table_changes_and_filled_gaps_go_through_move(void **state) {
    qn_world *world = with_tracked(*state);
    qn_entity entities[500];
    for (int32_t i = 0; i < (int32_t)COUNT_OF(entities); i++) {
        entities[i] = qn_spawn(world, QN(Tracked, {.number = i}));
    }
    for (size_t i = 0; i < COUNT_OF(entities); i += 2) {
        assert_ok(qn_add(world, entities[i + 1], Marker));
        assert_ok(qn_despawn(world, entities[i]));
    }
    for (size_t i = 1; i < COUNT_OF(entities); i += 2) {
        const Tracked *tracked = qn_get(world, entities[i], Tracked);
        assert_int_equal(tracked->number, i);
        assert_ptr_equal(tracked->home, tracked);
    }
    assert_true(lives.moves > 0);
    assert_living(COUNT_OF(entities) / 2);
}

static void hooks_reach_into_arrays_and_lists(void **state) {
    qn_world *world = with_tracked(*state);
    Tracked three[3] = {{0}};
    const qn_entity entity = qn_spawn(world, QN(Crate, {.label = "x", .more = {three, 3, 0}}));
    assert_living(5);
    assert_ok(qn_add(world, entity, Marker));
    const qn_type *list = qn_component_get_info(world, QN_ID(Crate))->type->fields[2].type;
    assert_ok(qn_list_resize(world, list, &qn_get_mut(world, entity, Crate)->more, 100));
    assert_living(102);
    assert_ok(qn_list_resize(world, list, &qn_get_mut(world, entity, Crate)->more, 1));
    assert_int_not_equal(qn_clone(world, entity), 0);
    assert_living(6);
    end_world(*state);
    assert_living(0);
}

static void a_value_can_be_set_from_itself(void **state) {
    qn_world *world = with_tracked(*state);
    const qn_entity entity = qn_spawn(world, QN(Crate, {.label = "same"}));
    assert_ok(qn_set_id(world, entity, QN_ID(Crate), sizeof(Crate), qn_get(world, entity, Crate)));
    assert_string_equal(qn_get(world, entity, Crate)->label, "same");
    assert_living(2);
}

static void a_dropped_command_frees_its_value(void **state) {
    qn_world *world = with_tracked(*state);
    const qn_entity entity = qn_spawn(world);
    qn_defer_begin(world);
    assert_ok(qn_despawn(world, entity));
    for (int i = 0; i < 1000; i++) {
        assert_ok(qn_set(world, entity, Tracked, {.number = i}));
    }
    assert_ok(qn_defer_end(world));
    assert_living(0);
}

static void a_queue_that_is_never_applied_frees_its_values(void **state) {
    qn_world *world = with_tracked(*state);
    const qn_entity entity = qn_spawn(world);
    qn_iter it = qn_query_iter(fixture_query(*state, "Entity"));
    assert_true(qn_next(&it));
    assert_ok(qn_set(it.world, entity, Crate, {.label = "left behind"}));
    assert_living(2);
    end_world(*state);
    assert_living(0);
}

static void a_copy_that_fails_changes_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = with_tracked(test);
    const qn_entity entity = qn_spawn(world, QN(Tracked, {.number = 1}));
    lives.refuse_copies = true;
    assert_int_not_equal(qn_set(world, entity, Tracked, {.number = 2}), QN_OK);
    assert_int_not_equal(qn_set(world, entity, Crate, {.label = "x"}), QN_OK);
    assert_int_equal(qn_spawn(world, QN(Crate), QN(Tracked, {.number = 3})), 0);
    assert_int_equal(qn_clone(world, entity), 0);
    assert_int_equal(test->unclaimed_errors, 4);
    assert_reported(test, test->error.status, "Tracked");
    assert_int_equal(qn_get(world, entity, Tracked)->number, 1);
    assert_int_equal(qn_world_get_stats(world).entities, 1);
    assert_living(1);
}

static void free_ticket(void *value, void *context) {
    (void)context;
    ticket_frees[((Ticket *)value)->number]++;
}

static qn_world *with_tickets(const fixture *test) {
    for (size_t i = 0; i < COUNT_OF(ticket_frees); i++) {
        ticket_frees[i] = 0;
    }
    qn_register(test->world, Ticket, .is.sparse = test->sparse, .hooks.free = free_ticket);
    return test->world;
}

static void a_value_without_a_copy_hook_is_handed_over_and_cannot_be_cloned(void **state) {
    fixture *test = *state;
    qn_world *world = with_tickets(test);
    const qn_entity entity = qn_spawn(world, QN(Ticket, {1}));
    qn_defer_begin(world);
    assert_ok(qn_set(world, entity, Ticket, {2}));
    assert_ok(qn_defer_end(world));
    assert_int_equal(qn_clone(world, entity), 0);
    assert_reported(test, QN_ERROR_INVALID, "Ticket");
    assert_memory_equal(ticket_frees, ((int[]){0, 1, 0}), 3 * sizeof(int));
    end_world(test);
    assert_memory_equal(ticket_frees, ((int[]){0, 1, 1}), 3 * sizeof(int));
}

static void a_failed_call_leaves_such_a_value_with_the_caller(void **state) {
    fixture *test = *state;
    qn_world *world = with_tickets(test);
    assert_refused(test, qn_set(world, 0, Ticket, {1}), QN_ERROR_DEAD, "");
    qn_entity entity = 0;
    for (size_t nth = 1; entity == 0; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        entity = qn_spawn(world, QN(Name, {"before"}), QN(Ticket, {1}));
        assert_int_equal(ticket_frees[1], 0);
    }
    allocator_recover(&test->allocator);
    assert_reported(test, QN_ERROR_MEMORY, "memory");
    assert_ok(qn_despawn(world, entity));
    assert_int_equal(ticket_frees[1], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(every_end_of_a_value_frees_it_once),
        STORAGE_TESTS(growth_table_changes_and_filled_gaps_go_through_move),
        STORAGE_TESTS(hooks_reach_into_arrays_and_lists),
        STORAGE_TESTS(a_value_can_be_set_from_itself),
        STORAGE_TESTS(a_dropped_command_frees_its_value),
        STORAGE_TESTS(a_queue_that_is_never_applied_frees_its_values),
        STORAGE_TESTS(a_copy_that_fails_changes_nothing),
        STORAGE_TESTS(a_value_without_a_copy_hook_is_handed_over_and_cannot_be_cloned),
        STORAGE_TESTS(a_failed_call_leaves_such_a_value_with_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
