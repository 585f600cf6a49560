// A reader whose world is restored or replaced, and what that world's observers find.
#include "ends.h"
#include "state/diff/read/stream.h"
#include "worlds.h"

#include <quoin/state.h>

#include <stdlib.h>

static void play(ends *both, int first, int end, qn_entity *cast) {
    for (int act = first; act < end; act++) {
        ends_act(both, act, cast);
        mirror_sync(&both->stream);
    }
}

static void a_restore_is_made_good_by_the_next_call_even_without_bytes(void **state) {
    ends *both = *state;
    qn_entity cast[ENDS_CAST];
    play(both, 0, 1, cast);
    qn_entity survivor = ends_copy(both, cast[0]);
    qn_checkpoint *early = qn_checkpoint_take(both->to.world);
    play(both, 1, ENDS_ACTS, cast);
    assert_ok(qn_checkpoint_restore(both->to.world, early));
    assert_int_equal(mirror_sync(&both->stream), 0);
    assert_int_equal(ends_copy(both, cast[0]), survivor);
}

static void a_snapshot_s_copies_are_taken_up_and_its_other_entities_left_alone(void **state) {
    ends *both = *state;
    qn_entity cast[ENDS_CAST];
    play(both, 0, 1, cast);
    qn_entity copy = ends_copy(both, cast[0]);
    qn_entity clone = qn_clone(both->to.world, qn_diff_entity(both->stream.reader, cast[4]));
    qn_bytes saved = snapshot_of(both->to.world, false);
    assert_ok(qn_despawn(both->to.world, clone));
    play(both, 1, ENDS_ACTS, cast);
    assert_ok(load_bytes(both->to.world, saved, (qn_snapshot_load_desc){.replace = true}));
    assert_ok(qn_diff_apply(both->stream.reader, (qn_bytes){0}));
    assert_int_equal(ends_copy(both, cast[0]), copy);
    assert_ok(qn_despawn(both->to.world, clone));
    mirror_check(&both->stream);
    free((void *)saved.data);
}

static void undoing_only_the_receiver_s_own_changes_rewrites_nothing(void **state) {
    ends *both = *state;
    qn_world *to = both->to.world;
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Force, {1}), QN(Spot));
    mirror_sync(&both->stream);
    qn_entity copy = ends_copy(both, a);
    qn_set(to, copy, Force, {50});
    qn_checkpoint *synced = qn_checkpoint_take(to);
    qn_despawn(to, copy);
    assert_ok(qn_checkpoint_restore(to, synced));
    qn_set(both->from.world, a, Spot, {1, 2, 3});
    mirror_send(&both->stream);
    assert_exactly(qn_get(to, copy, Spot)->z, 3);
    assert_int_equal(qn_get(to, copy, Force)->n, 50);
}

static void a_copy_s_origin_is_not_listed_hashed_or_cleared(void **state) {
    ends *both = *state;
    qn_world *to = both->to.world;
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Force, {1}));
    mirror_sync(&both->stream);
    qn_entity copy = ends_copy(both, a);
    assert_int_equal(qn_components_of(to, copy, NULL, 0), 1);
    qn_remove(both->from.world, a, Networked);
    uint64_t hashes[2];
    assert_ok(qn_world_hash(both->from.world, &hashes[0]));
    assert_ok(qn_world_hash(to, &hashes[1]));
    assert_int_equal(hashes[0], hashes[1]);
    assert_ok(qn_clear(to, copy));
    assert_int_equal(ends_copy(both, a), copy);
}

static void a_repair_survives_each_failed_allocation(void **state) {
    (void)state;
    bool was_reached = true;
    size_t nth = 0;
    while (was_reached) {
        ends both;
        ends_open(&both, false);
        qn_entity cast[ENDS_CAST];
        play(&both, 0, 1, cast);
        qn_checkpoint *early = qn_checkpoint_take(both.to.world);
        play(&both, 1, 3, cast);
        assert_ok(qn_checkpoint_restore(both.to.world, early));
        ends_act(&both, 3, cast);
        qn_link(both.from.world, cast[3], Likes, cast[0], {1, cast[3]});
        qn_bytes diff = mirror_write(&both.stream);
        allocator_fail(&both.to.allocator, ++nth, FAIL_ONCE);
        qn_status status = qn_diff_apply(both.stream.reader, diff);
        was_reached = both.to.allocator.refusals > 0;
        allocator_recover(&both.to.allocator);
        if (status != QN_OK) {
            assert_reported(&both.to, QN_ERROR_MEMORY, "");
            assert_ok(qn_diff_apply(both.stream.reader, diff));
        }
        mirror_check(&both.stream);
        ends_close(&both);
    }
    assert_in_range(nth, 20, SIZE_MAX);
}

static void the_links_of_departed_copies_are_not_kept_for_ever(void **state) {
    ends *both = *state;
    qn_world *from = both->from.world;
    enum {
        CROWD = 40,
        MOST_KEPT = 8
    };
    qn_entity crowd[CROWD];
    qn_spawn_many(from, CROWD, crowd, QN(Networked));
    for (int i = 0; i < CROWD * 5; i++) {
        qn_entity passer = qn_spawn(from, QN(Networked));
        qn_link(from, passer, Likes, crowd[i % CROWD], {1, 0});
        mirror_send(&both->stream);
        qn_despawn(from, passer);
    }
    const qn_received *received = &both->stream.reader->received;
    for (size_t part = 0; part < received->schema->count; part++) {
        assert_in_range(qn_received_links(received, part)->by_ends.count, 0, MOST_KEPT);
    }
}

static void find_all_in_place(const qn_event *event, void *seen) {
    const qn_world *world = event->world;
    qn_entity aimed_at = qn_get(world, event->entity, Aim)->at;
    assert_int_equal(qn_get(world, event->entity, Force)->n, 1);
    assert_int_equal(qn_get(world, aimed_at, Force)->n, 2);
    assert_int_equal(qn_target(world, event->entity, ChildOf), aimed_at);
    ++*(int *)seen;
}

static void observers_of_a_diff_a_repair_and_a_merge_find_all_in_place(void **state) {
    ends *both = *state;
    qn_world *from = both->from.world;
    qn_entity first = qn_spawn(from, QN(Networked), QN(Force, {1}));
    qn_entity later = qn_spawn(from, QN(Networked), QN(Force, {2}));
    qn_set(from, first, Aim, {.at = later});
    qn_link(from, first, ChildOf, later);
    int seen = 0;
    qn_observer_add(both->to.world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                        .component = QN_ID(Aim),
                                                        .callback = find_all_in_place,
                                                        .context = &seen});
    mirror_sync(&both->stream);
    assert_ok(qn_world_clear(both->to.world));
    mirror_sync(&both->stream);
    assert_ok(carry(from, both->to.world, (qn_snapshot_load_desc){.merge = true}));
    assert_int_equal(seen, 3);
}

static void a_snapshot_of_copies_loads_where_there_is_no_reader(void **state) {
    ends *both = *state;
    qn_entity cast[ENDS_CAST];
    play(both, 0, ENDS_ACTS, cast);
    fixture other;
    fixture_open(&other, NULL);
    ends_register(other.world, false);
    assert_ok(carry(both->to.world, other.world, (qn_snapshot_load_desc){0}));
    assert_same_state(both->to.world, other.world);
    fixture_close(&other);
}

static void a_writer_and_a_reader_may_be_destroyed_after_their_worlds(void **state) {
    ends *both = *state;
    qn_entity cast[ENDS_CAST];
    play(both, 0, 1, cast);
    ends_act(both, 1, cast);
    qn_bytes diff = mirror_write(&both->stream);
    qn_world_destroy(both->from.world);
    qn_world_destroy(both->to.world);
    both->from.world = both->to.world = NULL;

    assert_refused(&both->to, qn_diff_apply(both->stream.reader, diff), QN_ERROR_STATE,
                   "destroyed");
    assert_int_equal(qn_diff_entity(both->stream.reader, cast[0]), 0);
    assert_refused(&both->from, qn_diff_write(both->stream.writer, &diff), QN_ERROR_STATE,
                   "destroyed");
    // The teardown destroys both, and fails if any of the worlds' memory is left.
}

static void a_diff_that_is_still_queued_does_not_keep_its_world(void **state) {
    ends *both = *state;
    qn_spawn(both->from.world, QN(Networked));
    qn_defer_begin(both->to.world);
    assert_ok(qn_diff_apply(both->stream.reader, mirror_write(&both->stream)));
    qn_diff_reader_destroy(both->stream.reader);
    both->stream.reader = NULL;
    qn_world_destroy(both->to.world);
    both->to.world = NULL;
    assert_int_equal(both->to.allocator.live_blocks, 0);
}

static void a_selection_may_be_destroyed_after_its_world(void **state) {
    fixture *test = *state;
    ends_register(test->world, false);
    qn_selection *selection = qn_selection_create(
        test->world, &(qn_selection_desc){.components = (const char *[]){"Aim", "Likes", NULL}});
    assert_non_null(selection);
    qn_world_destroy(test->world);
    test->world = NULL;

    assert_refused(test, qn_selection_poll(selection, false, &(qn_selection_visitor){0}),
                   QN_ERROR_STATE, "destroyed");
    qn_selection_destroy(selection);
    assert_int_equal(test->allocator.live_blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENDS_STORAGE_TESTS(a_restore_is_made_good_by_the_next_call_even_without_bytes),
        ENDS_TEST(a_snapshot_s_copies_are_taken_up_and_its_other_entities_left_alone),
        ENDS_TEST(undoing_only_the_receiver_s_own_changes_rewrites_nothing),
        ENDS_TEST(a_copy_s_origin_is_not_listed_hashed_or_cleared),
        cmocka_unit_test(a_repair_survives_each_failed_allocation),
        ENDS_TEST(the_links_of_departed_copies_are_not_kept_for_ever),
        ENDS_STORAGE_TESTS(observers_of_a_diff_a_repair_and_a_merge_find_all_in_place),
        ENDS_TEST(a_snapshot_of_copies_loads_where_there_is_no_reader),
        ENDS_TEST(a_writer_and_a_reader_may_be_destroyed_after_their_worlds),
        ENDS_TEST(a_diff_that_is_still_queued_does_not_keep_its_world),
        WORLD_TEST(a_selection_may_be_destroyed_after_its_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
