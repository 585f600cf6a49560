#include "support/tracker.h"
#include "witness.h"

QN_COMPONENT(Score, (int32_t, points));
QN_COMPONENT(Clock, (int32_t, ticks));
QN_TAG(Paused);

static void observers_see_the_whole_life_of_a_resource(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    static witness heard;
    qn_register(world, Score, .is.sparse = test->sparse);
    witness_watch(&heard, world, QN_ID(Score));
    assert_int_equal(qn_resource_entity(world, Score), 0);
    assert_ok(qn_remove_resource(world, Score));

    assert_ok(qn_set_resource(world, Score, {1}));
    const qn_entity home = qn_resource_entity(world, Score);
    assert_true(qn_has(world, home, IsResource));
    assert_ptr_equal(qn_get_resource(world, Score), qn_get(world, home, Score));
    assert_heard(&heard, "add Score ?; set Score ?");

    assert_ok(qn_set(world, home, Name, {"home"}));
    assert_ok(qn_set(world, home, Score, {2}));
    assert_int_equal(qn_get_resource(world, Score)->points, 2);
    assert_ok(qn_remove_resource(world, Score));
    assert_null(qn_get_resource(world, Score));
    assert_null(qn_get_resource_mut(world, Score));
    assert_ok(qn_set_resource(world, Score, {3}));
    assert_int_equal(qn_resource_entity(world, Score), home);
    assert_ok(qn_despawn(world, home));
    assert_heard(&heard, "set Score home; remove Score home; add Score home; set Score home; "
                         "remove Score home");
}

static void hooks_run_once_for_each_value_of_a_resource(void **state) {
    (void)state;
    fixture test;
    tracker lives = {0};
    fixture_open(&test, NULL);
    qn_register(test.world, Tracked, .hooks = tracker_hooks(&lives));
    assert_ok(qn_set_resource(test.world, Tracked));
    assert_ok(qn_set_resource(test.world, Tracked, {.number = 2}));
    assert_int_equal(lives.living, 1);
    assert_ok(qn_remove_resource(test.world, Tracked));
    assert_int_equal(lives.living, 0);

    assert_ok(qn_set_resource(test.world, Tracked, {.number = 3}));
    lives.refuse_copies = true;
    assert_refused(&test, qn_set_resource(test.world, Tracked, {.number = 4}), QN_ERROR_MEMORY,
                   "copy hook");
    assert_int_equal(qn_get_resource(test.world, Tracked)->number, 3);
    fixture_close(&test);
    assert_int_equal(lives.living, 0);
    assert_int_equal(lives.faults, 0);
}

static void what_a_resource_requires_joins_its_entity_and_is_no_resource(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_register(world, Clock, .fields = {{.name = "ticks", QN_DEFAULT(int32_t, 60)}});
    qn_register(world, Score, .required = {QN_ID(Clock)});
    assert_ok(qn_set_resource(world, Score, {1}));
    assert_int_equal(qn_get(world, qn_resource_entity(world, Score), Clock)->ticks, 60);
    assert_null(qn_get_resource(world, Clock));
    assert_int_equal(qn_resources(world, NULL, 0), 1);
}

static size_t consume(qn_query *query) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        count += it.count;
    }
    return count;
}

static void each_way_of_changing_a_resource_is_seen_once(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    const qn_component score = qn_register(world, Score, .is.sparse = test->sparse);
    qn_query *changed = fixture_query(test, "IsResource >Score");
    qn_query *writer = fixture_query(test, "mut res Score");
    qn_log *log = qn_log_create(world, &(qn_log_desc){.components = &score, .count = 1});
    for (int way = 0; way < 3; way++) {
        if (way == 0) {
            assert_ok(qn_set_resource(world, Score, {1}));
        } else if (way == 1) {
            qn_get_resource_mut(world, Score)->points++;
        }
        for (qn_iter it = qn_query_iter(writer); way == 2 && qn_next(&it);) {
            qn_write_resource(&it, Score)->points++;
        }
        assert_int_equal(consume(changed), 1);
        assert_int_equal(qn_get_resource(world, Score)->points, way + 1);
        assert_int_equal(consume(changed), 0);
    }
    assert_ok(qn_remove_resource(world, Score));
    qn_log_entry entry;
    assert_true(qn_log_next(log, &entry));
    assert_int_equal(entry.kind, QN_LOG_REMOVE);
    assert_int_equal(entry.entity, qn_resource_entity(world, Score));
    assert_false(qn_log_next(log, &entry));
}

static void a_type_is_a_resource_and_sits_on_entities_independently(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Score, .is.sparse = test->sparse);
    const qn_entity player = qn_spawn(world, QN(Score, {50}));
    assert_null(qn_get_resource(world, Score));
    assert_ok(qn_set_resource(world, Score, {1}));
    assert_int_equal(qn_query_count(fixture_query(test, "Entity")), 1);
    assert_int_equal(qn_query_count(fixture_query(test, "Score, allow(IsResource)")), 2);
    for (qn_iter it = qn_query_iter(fixture_query(test, "mut Score res Score")); qn_next(&it);) {
        qn_write(&it, Score)->points += qn_read_resource(&it, Score)->points;
    }
    assert_int_equal(qn_get_resource(world, Score)->points, 1);
    assert_ok(qn_remove_resource(world, Score));
    assert_int_equal(qn_get(world, player, Score)->points, 51);
}

static void the_list_of_resources_holds_those_present_by_id(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Score, Clock, Paused));
    assert_ok(qn_set_resource(world, Score));
    assert_ok(qn_set_resource(world, Clock));
    assert_ok(qn_set_resource(world, Paused));
    assert_ok(qn_remove_resource(world, Clock));
    qn_component listed[3];
    assert_int_equal(qn_resources(world, listed, 3), 2);
    const bool score_first = QN_ID(Score).id < QN_ID(Paused).id;
    assert_int_equal(listed[!score_first].id, QN_ID(Score).id);
    assert_int_equal(listed[score_first].id, QN_ID(Paused).id);
}

static void a_resource_whose_entity_is_gone_is_absent_until_it_is_set(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Score, .is.sparse = test->sparse);
    qn_query *query = fixture_query(test, "res Score");
    assert_ok(qn_set_resource(world, Score, {0}));
    for (int32_t round = 1; round <= 2; round++) {
        const qn_entity home = qn_resource_entity(world, Score);
        assert_ok(round == 1 ? qn_despawn(world, home) : qn_world_clear(world));
        const qn_entity heir = qn_spawn(world, QN(Score, {99}));
        assert_int_equal(qn_entity_slot(heir), qn_entity_slot(home));
        assert_null(qn_get_resource(world, Score));
        assert_int_equal(qn_resource_entity(world, Score), 0);
        assert_int_equal(consume(query), 0);

        assert_ok(qn_despawn(world, heir));
        assert_ok(qn_set_resource(world, Score, {round}));
        assert_int_equal(qn_get_resource(world, Score)->points, round);
        assert_int_not_equal(qn_resource_entity(world, Score), home);
        assert_int_equal(consume(query), 1);
    }
}

static void only_the_world_adds_and_removes_the_tag(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Score));
    assert_ok(qn_set_resource(world, Score, {1}));
    const qn_entity home = qn_resource_entity(world, Score);
    const qn_entity copy = qn_clone(world, home);
    assert_false(qn_has(world, copy, IsResource));
    assert_refused(test, qn_add(world, copy, IsResource), QN_ERROR_INVALID, "IsResource");
    assert_refused(test, qn_remove(world, home, IsResource), QN_ERROR_INVALID, "IsResource");
    assert_refused(test, qn_set_resource(world, IsResource), QN_ERROR_INVALID, "IsResource");
    assert_ok(qn_clear(world, home));
    assert_true(qn_has(world, home, IsResource));
    assert_null(qn_get_resource(world, Score));
}

static void read_the_clock(const qn_event *event, void *context) {
    const Clock *clock = qn_get_resource(event->world, Clock);
    witness_note(context, "%s at %d", name_of(event->world, event->entity),
                 clock != NULL ? (int)clock->ticks : -1);
}

// The resource's slot lies between the other two.
static void resources_outlast_everything_else_at_a_clear_and_at_shutdown(void **state) {
    (void)state;
    fixture test;
    witness heard = {""};
    fixture_open(&test, NULL);
    assert_ok(QN_REGISTER(test.world, Clock));
    const qn_observer_desc desc = {.on = QN_ON_REMOVE,
                                   .component = QN_ID(Name),
                                   .callback = read_the_clock,
                                   .context = &heard};
    assert_ok(qn_observer_add(test.world, &desc));
    for (int round = 0; round < 2; round++) {
        spawn_named(test.world, "unit");
        assert_ok(qn_set_resource(test.world, Clock, {7}));
        assert_ok(qn_set(test.world, qn_resource_entity(test.world, Clock), Name, {"clock"}));
        spawn_named(test.world, "unit");
        if (round == 0) {
            assert_ok(qn_world_clear(test.world));
        } else {
            fixture_close(&test);
        }
        assert_heard(&heard, "unit at 7; unit at 7; clock at 7");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(observers_see_the_whole_life_of_a_resource),
        cmocka_unit_test(hooks_run_once_for_each_value_of_a_resource),
        WORLD_TEST(what_a_resource_requires_joins_its_entity_and_is_no_resource),
        STORAGE_TESTS(each_way_of_changing_a_resource_is_seen_once),
        STORAGE_TESTS(a_type_is_a_resource_and_sits_on_entities_independently),
        WORLD_TEST(the_list_of_resources_holds_those_present_by_id),
        STORAGE_TESTS(a_resource_whose_entity_is_gone_is_absent_until_it_is_set),
        WORLD_TEST(only_the_world_adds_and_removes_the_tag),
        cmocka_unit_test(resources_outlast_everything_else_at_a_clear_and_at_shutdown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
