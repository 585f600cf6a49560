// What arrives, and what does not.
#include "ends.h"
#include "support/tracker.h"
#include "worlds.h"

#include <quoin/checkpoint.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAME = QN_DIFF_HEADER + 4
};

static void a_reused_slot_is_a_new_entity_even_with_equal_values(void **state) {
    ends *both = *state;
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Force, {1}), QN(Spot));
    mirror_sync(&both->stream);
    qn_entity old = ends_copy(both, a);
    qn_despawn(both->from.world, a);
    qn_entity b = qn_spawn(both->from.world, QN(Networked), QN(Force, {1}));
    assert_int_equal(qn_entity_slot(a), qn_entity_slot(b));
    mirror_sync(&both->stream);
    assert_false(qn_alive(both->to.world, old));
    assert_int_equal(qn_diff_entity(both->stream.reader, a), 0);
    assert_int_equal(qn_get(both->to.world, ends_copy(both, b), Force)->n, 1);
}

static void nothing_is_sent_for_an_outsider_in_a_reused_slot(void **state) {
    ends *both = *state;
    qn_entity stranger = qn_spawn(both->to.world, QN(Force, {77}));
    both->stream.strangers = 1;
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Spot), QN(Force, {1}));
    assert_int_equal(a, stranger);
    mirror_sync(&both->stream);
    qn_despawn(both->from.world, a);
    qn_entity outsider = qn_spawn(both->from.world, QN(Spot, {9, 9, 9}), QN(Force, {9}));
    assert_int_equal(mirror_sync(&both->stream), FRAME + 3);
    qn_set(both->from.world, outsider, Spot, {1, 1, 1});
    assert_int_equal(mirror_sync(&both->stream), 0);
    assert_int_equal(qn_get(both->to.world, stranger, Force)->n, 77);
}

static void a_handle_that_a_restore_reissues_is_a_new_entity(void **state) {
    ends *both = *state;
    qn_world *world = both->from.world;
    qn_checkpoint *before = qn_checkpoint_take(world);
    qn_entity a = qn_spawn(world, QN(Networked), QN(Force, {1}));
    mirror_sync(&both->stream);
    qn_entity old = ends_copy(both, a);
    assert_ok(qn_checkpoint_restore(world, before));
    assert_int_equal(qn_spawn(world, QN(Networked), QN(Force, {1})), a);
    mirror_sync(&both->stream);
    assert_false(qn_alive(both->to.world, old));
}

static void a_loaded_snapshot_is_sent_as_new_entities(void **state) {
    ends *both = *state;
    qn_entity cast[ENDS_CAST];
    ends_act(both, 0, cast);
    qn_bytes saved = snapshot_of(both->from.world, false);
    ends_act(both, 1, cast);
    mirror_sync(&both->stream);
    qn_entity old = ends_copy(both, cast[0]);
    assert_ok(qn_world_clear(both->from.world));
    assert_ok(load_bytes(both->from.world, saved, (qn_snapshot_load_desc){0}));
    mirror_sync(&both->stream);
    assert_int_not_equal(ends_copy(both, cast[0]), old);
    free((void *)saved.data);
}

static void a_stranger_with_a_copys_handle_is_left_alone(void **state) {
    ends *both = *state;
    qn_world *to = both->to.world;
    qn_checkpoint *before = qn_checkpoint_take(to);
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Force, {1}));
    mirror_sync(&both->stream);
    qn_entity copy = ends_copy(both, a);
    assert_ok(qn_checkpoint_restore(to, before));
    assert_int_equal(qn_spawn(to, QN(Force, {77})), copy);
    both->stream.strangers = 1;

    qn_set(both->from.world, a, Force, {2});
    qn_set_resource(both->from.world, Aim, {.at = a});
    assert_int_equal(qn_diff_entity(both->stream.reader, a), 0);
    mirror_sync(&both->stream);
    assert_int_not_equal(ends_copy(both, a), copy);
    assert_int_equal(qn_get(to, copy, Force)->n, 77);
}

static void no_change_gives_no_bytes_and_takes_no_sequence_number(void **state) {
    ends *both = *state;
    qn_world *world = both->from.world;
    assert_int_equal(mirror_write(&both->stream).length, 0);
    qn_entity a = qn_spawn(world, QN(Networked), QN(Spot, {1, 2, 3}), QN(Everything));
    mirror_sync(&both->stream);
    qn_set(world, a, Spot, {4, 5, 6});
    qn_set(world, a, Spot, {1, 2, 3});
    qn_get_mut(world, a, Everything)->secret = 5;
    qn_despawn(world, qn_spawn(world, QN(Networked)));
    qn_register(world, Stop, .is.hides = true);
    assert_int_equal(mirror_write(&both->stream).length, 0);
    qn_get_mut(world, a, Spot)->y = 0;
    // Two counts, then the section's part, a record with its mask, one float and the end.
    assert_int_equal(mirror_sync(&both->stream), FRAME + 2 + 1 + 2 + 4 + 1);
}

static void zero_nan_array_edits_and_second_targets_arrive(void **state) {
    ends *both = *state;
    qn_world *world = both->from.world;
    qn_register(both->to.world, Force, .fields = {{"n", QN_DEFAULT(uint16_t, 3)}});
    qn_entity a = qn_spawn(world, QN(Networked), QN(Force, {0}), QN(Spot), QN(Everything));
    qn_entity b = qn_spawn(world, QN(Networked));
    qn_link(world, a, Likes, a);
    mirror_sync(&both->stream);
    assert_int_equal(qn_get(both->to.world, ends_copy(both, a), Force)->n, 0);

    qn_set(world, a, Spot, {NAN, -0.0F, 0});
    qn_get_mut(world, a, Everything)->grid[57] = 1;
    qn_link(world, a, Likes, b, {2, 0});
    assert_true(mirror_sync(&both->stream) < FRAME + 45);
    const Spot *spot = qn_get(both->to.world, ends_copy(both, a), Spot);
    assert_true(isnan(spot->x) && signbit(spot->y));
    qn_get_mut(world, a, Spot);
    assert_int_equal(mirror_sync(&both->stream), 0);
}

static void slow_drift_stays_within_a_step(void **state) {
    ends *both = *state;
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Drift));
    mirror_sync(&both->stream);
    int diffs = 0;
    for (int tick = 0; tick < 100000; tick++) {
        Drift *drift = qn_get_mut(both->from.world, a, Drift);
        drift->x += 0.00005F;
        diffs += mirror_send(&both->stream) > 0;
        float got = qn_get(both->to.world, ends_copy(both, a), Drift)->x;
        assert_true(fabs((double)got - (double)drift->x) <= DRIFT_STEP);
    }
    assert_in_range(diffs, 4900, 5100);
}

static void what_a_step_cannot_represent_travels_as_it_is(void **state) {
    ends *both = *state;
    const float values[] = {1, NAN, 2, INFINITY, -INFINITY, FLT_MAX, 1e20F, -3, 16777216, 1e12F};
    qn_entity a = qn_spawn(both->from.world, QN(Networked));
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        qn_set(both->from.world, a, Drift,
               {values[i], DBL_MAX, {(float *)values, (uint32_t)i, 0}, 1});
        mirror_sync(&both->stream);
        const Drift *got = qn_get(both->to.world, ends_copy(both, a), Drift);
        assert_memory_equal(&got->x, &values[i], sizeof(float));
        assert_exactly(got->far, DBL_MAX);
    }
}

static void a_reference_is_null_while_its_target_is_not_sent(void **state) {
    ends *both = *state;
    qn_world *world = both->from.world;
    qn_entity b = qn_spawn(world);
    qn_entity a = qn_spawn(world, QN(Networked), QN(Aim, {b, {&b, 1, 0}}));
    qn_link(world, a, Likes, a, {1, b});
    qn_set_resource(world, Aim, {.at = b});
    for (int round = 0; round < 4; round++) {
        mirror_sync(&both->stream);
        qn_entity copy = ends_copy(both, a);
        qn_entity expected = round % 2 == 0 ? 0 : ends_copy(both, b);
        assert_int_equal(qn_get(both->to.world, copy, Aim)->at, expected);
        assert_int_equal(qn_get(both->to.world, copy, Aim)->more.items[0], expected);
        assert_int_equal(qn_get_link(both->to.world, copy, Likes, copy)->via, expected);
        assert_int_equal(qn_get_resource(both->to.world, Aim)->at, expected);
        assert_ok(round % 2 == 0 ? qn_add(world, b, Networked) : qn_remove(world, b, Networked));
    }
    qn_despawn(world, b);
    qn_spawn(world, QN(Networked));
    mirror_sync(&both->stream);
    assert_int_equal(qn_get(both->to.world, ends_copy(both, a), Aim)->at, 0);
}

static void only_the_fields_that_changed_are_overwritten(void **state) {
    ends *both = *state;
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Everything, {.secret = 1}));
    mirror_sync(&both->stream);
    Everything *own = qn_get_mut(both->to.world, ends_copy(both, a), Everything);
    assert_int_equal(own->secret, 0);
    own->secret = 2;
    own->spot.x = 3;
    qn_get_mut(both->from.world, a, Everything)->spot.y = 4;
    mirror_send(&both->stream);
    const Everything *got = qn_get(both->to.world, ends_copy(both, a), Everything);
    assert_int_equal(got->secret, 2);
    assert_exactly(got->spot.x, 3);
    assert_exactly(got->spot.y, 4);
}

static void leaving_the_filter_removes_exactly_that_entity(void **state) {
    ends *both = *state;
    qn_world *world = both->from.world;
    qn_entity parent = qn_spawn(world, QN(Networked));
    qn_entity child = qn_spawn(world, QN(Networked), QN(Disabled), QN(Force, {3}));
    qn_link(world, child, ChildOf, parent);
    mirror_sync(&both->stream);
    qn_entity own = qn_spawn(both->to.world);
    both->stream.strangers = 1;
    qn_link(both->to.world, own, ChildOf, ends_copy(both, parent));
    qn_entity copy = ends_copy(both, child);
    qn_remove(world, parent, Networked);
    mirror_sync(&both->stream);
    assert_true(qn_alive(both->to.world, own) && qn_alive(both->to.world, copy));
    qn_add(world, parent, Networked);
    mirror_sync(&both->stream);
    assert_int_equal(qn_target(both->to.world, copy, ChildOf), ends_copy(both, parent));
}

static void what_the_receiver_added_stays_and_what_it_removed_is_skipped(void **state) {
    ends *both = *state;
    qn_world *to = both->to.world;
    qn_entity cast[ENDS_CAST];
    ends_act(both, 0, cast);
    mirror_sync(&both->stream);
    qn_entity root = ends_copy(both, cast[0]);
    qn_entity fan = ends_copy(both, cast[4]);
    qn_set(to, root, Force, {8});
    qn_remove(to, root, Spot);
    qn_unlink(to, fan, Likes, ends_copy(both, cast[2]));
    qn_unlink_all(to, ends_copy(both, cast[2]), ChildOf);
    qn_despawn(to, ends_copy(both, cast[1]));
    qn_entity stranger = qn_spawn(to, QN(Spot));
    qn_remove_resource(to, Force);

    ends_act(both, 1, cast);
    qn_set_resource(both->from.world, Force, {6});
    qn_set(both->from.world, cast[4], Aim, {.at = cast[1]});
    mirror_send(&both->stream);
    assert_int_equal(qn_get(to, root, Force)->n, 8);
    assert_int_equal(qn_get(to, root, Everything)->grid[70], 7);
    assert_false(qn_has(to, root, Spot));
    assert_null(qn_get_resource(to, Force));
    assert_null(qn_get_link(to, fan, Likes, ends_copy(both, cast[2])));
    assert_int_equal(qn_source_count(to, root, ChildOf), 1);
    assert_int_equal(qn_diff_entity(both->stream.reader, cast[1]), 0);
    assert_int_equal(qn_get(to, fan, Aim)->at, 0);
    assert_exactly(qn_get(to, stranger, Spot)->y, 0);

    qn_despawn(both->from.world, cast[1]);
    qn_diff_restart(both->stream.writer);
    mirror_send(&both->stream);
    assert_true(qn_alive(to, stranger));
    assert_int_equal(qn_get(to, root, Force)->n, 8);
}

static void a_new_child_costs_the_same_among_many(void **state) {
    ends *both = *state;
    qn_world *world = both->from.world;
    qn_entity parent = qn_spawn(world, QN(Networked));
    qn_entity first = 0;
    for (int i = 0; i < 2000; i++) {
        qn_entity child = qn_spawn(world, QN(Networked));
        qn_link(world, child, ChildOf, parent);
        first = i == 0 ? child : first;
    }
    mirror_sync(&both->stream);
    qn_link(world, qn_spawn(world, QN(Networked)), ChildOf, parent);
    qn_splice(world, parent, ChildOf, 2001, 0, .entities = &first, .count = 1);
    assert_true(mirror_sync(&both->stream) < FRAME + 24);
}

static void a_position_takes_little_more_than_its_floats(void **state) {
    ends *both = *state;
    qn_entity crowd[10000];
    qn_spawn_many(both->from.world, COUNT_OF(crowd), crowd, QN(Networked), QN(Spot));
    mirror_send(&both->stream);
    for (size_t i = 0; i < COUNT_OF(crowd); i++) {
        qn_set(both->from.world, crowd[i], Spot, {1, 1, 1});
    }
    assert_true(mirror_sync(&both->stream) < 121000);
    for (size_t i = 0; i < COUNT_OF(crowd); i += 100) {
        qn_set(both->from.world, crowd[i], Spot, {2, 2, 2});
    }
    assert_true(mirror_sync(&both->stream) < 1450);
    // Lone rows, pairs and longer runs, some of them no longer selected.
    for (size_t i = 0; i < COUNT_OF(crowd); i += i % 7 < 3 || i % 1000 < 9 ? 1 : 5 + i % 3) {
        qn_set(both->from.world, crowd[i], Spot, {(float)i, 1, 3});
        assert_ok(i % 11 == 0 ? qn_remove(both->from.world, crowd[i], Networked) : QN_OK);
    }
    mirror_sync(&both->stream);
}

static void a_restart_keeps_the_copies_and_lets_a_new_reader_join(void **state) {
    ends *both = *state;
    fixture late;
    fixture_open(&late, NULL);
    ends_register(late.world, false);
    mirror joined = both->stream;
    joined.receiver = late.world;
    joined.reader = qn_diff_reader_create(late.world, NULL);
    qn_entity cast[ENDS_CAST];
    qn_entity root = 0;
    for (int act = 0; act < ENDS_ACTS; act++) {
        ends_act(both, act, cast);
        qn_bytes diff = mirror_write(&both->stream);
        if (act == 1) { // lost on the way
            assert_refused(&late, qn_diff_apply(joined.reader, diff), QN_ERROR_STATE,
                           "not started");
            continue;
        }
        assert_ok(qn_diff_apply(both->stream.reader, diff));
        mirror_check(&both->stream);
        root = act == 0 ? ends_copy(both, cast[0]) : root;
        if (act > 1) {
            assert_ok(qn_diff_apply(joined.reader, diff));
            mirror_check(&joined);
        }
    }
    assert_int_equal(ends_copy(both, cast[0]), root);
    qn_world_clear(both->from.world);
    qn_diff_restart(both->stream.writer);
    assert_true(mirror_sync(&both->stream) > 0);
    qn_diff_reader_destroy(joined.reader);
    fixture_close(&late);
}

static void count_event(const qn_event *event, void *context) {
    (void)event;
    ++*(int *)context;
}

typedef struct relay {
    ends *both;
    qn_entity remote;
    int calls;
} relay;

static void relay_next(const qn_event *event, void *context) {
    relay *r = context;
    r->calls++;
    assert_int_equal(ends_copy(r->both, r->remote), event->entity);
    assert_true(qn_has(event->world, event->entity, Spot));
    qn_set(r->both->from.world, r->remote, Spot, {5, 5, 5});
    mirror_send(&r->both->stream);
    qn_diff_reader_destroy(r->both->stream.reader);
    r->both->stream.reader = NULL;
}

static void observers_see_one_call_and_may_apply_the_next_diff(void **state) {
    ends *both = *state;
    relay r = {both, qn_spawn(both->from.world, QN(Networked), QN(Force), QN(Spot)), 0};
    int sets = 0;
    qn_observer_add(both->to.world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                        .component = QN_ID(Force),
                                                        .callback = relay_next,
                                                        .context = &r});
    qn_observer_add(both->to.world, &(qn_observer_desc){.on = QN_ON_SET,
                                                        .component = QN_ID(Spot),
                                                        .callback = count_event,
                                                        .context = &sets});
    mirror_send(&both->stream);
    assert_int_equal(r.calls, 1);
    assert_int_equal(sets, 2);
    assert_int_equal(qn_query_count(fixture_query(&both->to, "Spot.x == 5")), 1);
}

static void a_value_that_cannot_be_copied_is_freed_once(void **state) {
    ends *both = *state;
    tracker lives = {0};
    qn_hooks hooks = tracker_hooks(&lives);
    hooks.copy = NULL;
    QN_REGISTER(both->from.world, Tracked);
    qn_register(both->to.world, Tracked, .hooks = hooks);
    mirror stream = MIRROR(both->from.world, both->to.world, NULL, "Tracked");
    qn_entity a = qn_spawn(both->from.world);
    for (int i = 0; i < 3; i++) {
        qn_set(both->from.world, a, Tracked, {.number = i});
        mirror_sync(&stream);
        assert_int_equal(lives.living, 1);
    }
    qn_despawn(both->from.world, a);
    mirror_sync(&stream);
    assert_int_equal(lives.living, 0);
    assert_int_equal(lives.faults, 0);
    mirror_close(&stream);
}

static void a_required_component_that_is_not_listed_is_added(void **state) {
    ends *both = *state;
    QN_REGISTER(both->to.world, Stop);
    qn_register(both->to.world, Force, .required = {QN_ID(Stop), QN_ID(Spot)});
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Force));
    mirror_sync(&both->stream);
    assert_true(qn_has(both->to.world, ends_copy(both, a), Stop));
    assert_false(qn_has(both->to.world, ends_copy(both, a), Spot));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENDS_STORAGE_TESTS(a_reused_slot_is_a_new_entity_even_with_equal_values),
        ENDS_STORAGE_TESTS(nothing_is_sent_for_an_outsider_in_a_reused_slot),
        ENDS_STORAGE_TESTS(a_handle_that_a_restore_reissues_is_a_new_entity),
        ENDS_STORAGE_TESTS(a_loaded_snapshot_is_sent_as_new_entities),
        ENDS_TEST(a_stranger_with_a_copys_handle_is_left_alone),
        ENDS_STORAGE_TESTS(no_change_gives_no_bytes_and_takes_no_sequence_number),
        ENDS_STORAGE_TESTS(zero_nan_array_edits_and_second_targets_arrive),
        ENDS_TEST(slow_drift_stays_within_a_step),
        ENDS_TEST(what_a_step_cannot_represent_travels_as_it_is),
        ENDS_STORAGE_TESTS(a_reference_is_null_while_its_target_is_not_sent),
        ENDS_TEST(only_the_fields_that_changed_are_overwritten),
        ENDS_STORAGE_TESTS(leaving_the_filter_removes_exactly_that_entity),
        ENDS_STORAGE_TESTS(what_the_receiver_added_stays_and_what_it_removed_is_skipped),
        ENDS_TEST(a_new_child_costs_the_same_among_many),
        ENDS_STORAGE_TESTS(a_position_takes_little_more_than_its_floats),
        ENDS_STORAGE_TESTS(a_restart_keeps_the_copies_and_lets_a_new_reader_join),
        ENDS_TEST(observers_see_one_call_and_may_apply_the_next_diff),
        ENDS_TEST(a_value_that_cannot_be_copied_is_freed_once),
        ENDS_TEST(a_required_component_that_is_not_listed_is_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
