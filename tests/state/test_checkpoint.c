#include "support/dump.h"
#include "support/random.h"
#include "support/tracker.h"
#include "world/core/core.h"
#include "worlds.h"

#include <stdlib.h>

QN_COMPONENT(Health, (int32_t, points));
QN_COMPONENT(Story, (qn_string, title), (qn_entity, cast, QN_LIST));
QN_COMPONENT(Likes, (float, weight));
QN_TAG(Lit);

static qn_world *prepare(fixture *test) {
    qn_register(test->world, Health, .is.sparse = test->sparse);
    qn_register(test->world, Story, .is.sparse = test->sparse);
    qn_register(test->world, Lit, .is.sparse = test->sparse);
    qn_register(test->world, Likes, .is = {.relation = true, .many = true});
    return test->world;
}

static qn_checkpoint *take(qn_world *world) {
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    assert_non_null(checkpoint);
    return checkpoint;
}

static void count_event(const qn_event *event, void *context) {
    (void)event;
    ++*(int *)context;
}

static void what_was_spawned_goes_and_what_was_despawned_is_back_whole(void **state) {
    qn_world *world = prepare(*state);
    qn_entity camp = qn_spawn(world, QN(Name, {"camp"}));
    qn_entity elder = qn_spawn(world, QN(Name, {"elder"}), QN(Health, {7}),
                               QN(Story, {"saga", {&camp, 1, 0}}), QN(Lit));
    qn_link(world, elder, ChildOf, camp);
    qn_link(world, camp, Likes, elder, {0.5F});
    char *before = dump_world(world);
    qn_checkpoint *checkpoint = take(world);
    for (uint32_t life = 1; life <= 2; life++) {
        qn_entity fresh = qn_spawn(world, QN(Name, {"fresh"}), QN(Health, {1}));
        assert_ok(qn_despawn(world, elder));
        assert_int_equal(qn_lookup(world, 0, "fresh"), fresh);
        assert_int_equal(qn_lookup(world, 0, "camp/elder"), 0);
        qn_accessor healths = qn_accessor_of(world, Health);

        assert_ok(qn_checkpoint_restore(world, checkpoint));
        assert_false(qn_alive(world, fresh));
        assert_dump(world, before);
        assert_int_equal(qn_access(healths, elder, Health)->points, 7);
        assert_null(qn_access(healths, fresh, Health));
        assert_reported(*state, QN_ERROR_DEAD, "");
        assert_int_equal(qn_lookup(world, 0, "fresh"), 0);
        assert_int_equal(qn_lookup(world, 0, "camp/elder"), elder);
        assert_int_equal(qn_incarnation(world, elder), life);
        assert_int_equal(qn_incarnation(world, camp), 0);
    }
    free(before);
}

static void a_cleared_world_comes_back_with_its_resources_and_no_observer_hears(void **state) {
    qn_world *world = prepare(*state);
    int events = 0;
    for (int on = QN_ON_ADD; on <= QN_ON_REMOVE; on++) {
        assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = (qn_event_kind)on,
                                                             .component = QN_ID(Health),
                                                             .callback = count_event,
                                                             .context = &events}));
    }
    qn_checkpoint *empty = take(world);
    assert_ok(qn_set_resource(world, Health, {3}));
    qn_checkpoint *full = take(world);
    assert_ok(qn_world_clear(world));
    assert_ok(qn_set_resource(world, Story, {.title = "later"}));
    assert_int_equal(events, 3);

    assert_ok(qn_checkpoint_restore(world, full));
    assert_int_equal(qn_get_resource(world, Health)->points, 3);
    assert_null(qn_get_resource(world, Story));
    assert_ok(qn_checkpoint_restore(world, empty));
    assert_null(qn_get_resource(world, Health));
    assert_int_equal(qn_world_get_stats(world).entities, 0);
    assert_int_equal(events, 3);
}

static void count_rows(qn_iter *it, void *context) {
    *(size_t *)context += it->count;
}

static void a_pending_unlink_comes_back_and_dies_with_its_entity(void **state) {
    qn_world *world = prepare(*state);
    size_t seen = 0;
    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "watch",
                                                     .query = "Entity, >sources(Likes)",
                                                     .batch = count_rows,
                                                     .context = &seen}));
    qn_entity fan = qn_spawn(world);
    qn_entity star = qn_spawn(world);
    assert_ok(qn_link(world, fan, Likes, star));
    assert_ok(qn_step(world, 1));
    assert_ok(qn_unlink(world, fan, Likes, star));
    qn_checkpoint *checkpoint = take(world);
    for (int stays = 1; stays >= 0; stays--) {
        assert_ok(qn_despawn(world, star));
        assert_ok(qn_checkpoint_restore(world, checkpoint));
        assert_ok(stays ? QN_OK : qn_despawn(world, star));
        qn_spawn(world);
        seen = 0;
        assert_ok(qn_step(world, 1));
        assert_int_equal(seen, stays);
    }
}

static void what_is_transient_stays_on_survivors_and_is_freed_with_the_rest(void **state) {
    qn_world *world = prepare(*state);
    tracker bodies = {0};
    qn_register(world, Tracked, .is.transient = true, .hooks = tracker_hooks(&bodies));
    qn_entity survivor = qn_spawn(world, QN(Tracked, {.number = 1}));
    qn_entity victim = qn_spawn(world, QN(Tracked, {.number = 2}));
    qn_checkpoint *checkpoint = take(world);
    assert_int_equal(bodies.living, 2);
    qn_get_mut(world, survivor, Tracked)->number = 9;
    assert_ok(qn_despawn(world, victim));
    qn_spawn(world, QN(Tracked, {.number = 3}));

    assert_ok(qn_checkpoint_restore(world, checkpoint));
    assert_int_equal(qn_get(world, survivor, Tracked)->number, 9);
    assert_true(qn_alive(world, victim) && !qn_has(world, victim, Tracked));
    assert_int_equal(bodies.living, 1);
    assert_ok(qn_world_clear(world));
    assert_int_equal(bodies.faults, 0);
}

static void each_copy_of_a_value_is_freed_once(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    tracker lives = {0};
    qn_register(world, Tracked, .is.sparse = test->sparse, .hooks = tracker_hooks(&lives));
    qn_entity entity = qn_spawn(world, QN(Tracked, {.number = 1}));
    qn_checkpoint *checkpoint = take(world);
    qn_get_mut(world, entity, Tracked)->number = 2;

    lives.refuse_copies = true;
    assert_null(qn_checkpoint_take(world));
    assert_reported(test, QN_ERROR_MEMORY, "Tracked: out of memory, or its copy hook failed");
    assert_refused(test, qn_checkpoint_restore(world, checkpoint), QN_ERROR_MEMORY, "memory");
    assert_int_equal(qn_get(world, entity, Tracked)->number, 2);

    lives.refuse_copies = false;
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    assert_int_equal(qn_get(world, entity, Tracked)->number, 1);
    qn_checkpoint_destroy(checkpoint);
    assert_int_equal(lives.living, 1);
    assert_ok(qn_despawn(world, entity));
    assert_int_equal(lives.faults, 0);
}

static void forget(void *value, void *context) {
    (void)value;
    (void)context;
}

static void a_value_that_cannot_be_copied_is_refused_by_name(void **state) {
    fixture *test = *state;
    qn_register(test->world, Health, .hooks.free = forget);
    qn_checkpoint *before = take(test->world);
    qn_entity entity = qn_spawn(test->world, QN(Health));
    assert_null(qn_checkpoint_take(test->world));
    assert_reported(test, QN_ERROR_INVALID, "Health has a `free` hook but no `copy` hook");
    assert_ok(qn_checkpoint_restore(test->world, before));
    assert_false(qn_alive(test->world, entity));
}

static void restore_in_a_step(qn_iter *it, void *context) {
    assert_status(qn_checkpoint_restore(it->world, context), QN_ERROR_STATE);
    assert_null(qn_checkpoint_take(it->world));
}

static void a_restore_is_refused_where_it_could_not_be_exact(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test);
    qn_entity entity = qn_spawn(world, QN(Health, {1}));
    qn_checkpoint *checkpoint = take(world);
    assert_ok(qn_set(world, entity, Health, {2}));

    fixture other;
    fixture_open(&other, NULL);
    assert_refused(&other, qn_checkpoint_restore(other.world, checkpoint), QN_ERROR_INVALID,
                   "another world's");
    fixture_close(&other);

    qn_defer_begin(world);
    assert_refused(test, qn_checkpoint_restore(world, checkpoint), QN_ERROR_STATE, "queued");
    assert_ok(qn_defer_end(world));

    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "meddle",
                                                     .run = restore_in_a_step,
                                                     .context = checkpoint,
                                                     .exclusive = true}));
    qn_step(world, 1);
    assert_reported(test, QN_ERROR_STATE, "during a step");

    qn_type wider = {.kind = QN_KIND_STRUCT,
                     .name = "Health",
                     .count = 1,
                     .fields =
                         &(qn_field){.name = "points", .type = qn_type_primitive(QN_KIND_I64)}};
    assert_ok(qn_component_migrate(world, &(qn_component_desc){.type = &wider}));
    assert_refused(test, qn_checkpoint_restore(world, checkpoint), QN_ERROR_STATE, "migrated");
    assert_int_equal(*(const int64_t *)qn_get_id(world, entity, QN_ID(Health), 8), 2);

    checkpoint = take(world);
    qn_bytes saved = snapshot_of(world, false);
    assert_ok(qn_world_clear(world));
    assert_ok(load_bytes(world, saved, (qn_snapshot_load_desc){0}));
    assert_refused(test, qn_checkpoint_restore(world, checkpoint), QN_ERROR_STATE, "a snapshot");
    free((void *)saved.data);
}

enum {
    CROWD = 9000, // more than two groups of blocks
    DEPTH = 4,
};

static void stir(qn_world *world, qn_entity *crowd, random_source *random) {
    const int first = random_below(random, CROWD);
    const int spread = random_one_in(random, 2) ? 200 : CROWD;
    for (int left = random_below(random, 150); left > 0; left--) {
        qn_entity *entity = &crowd[(first + random_below(random, spread)) % CROWD];
        const qn_entity other = crowd[random_below(random, CROWD)];
        const int choice = random_below(random, 7);
        if (!qn_alive(world, *entity)) {
            *entity = qn_spawn(world, QN(Health, {left}), QN(Story, {.title = "born"}));
        } else if (choice < 2) {
            assert_ok(qn_set(world, *entity, Health, {random_below(random, 1000)}));
        } else if (choice < 4) {
            assert_ok(choice == 2 ? qn_add(world, *entity, Lit)
                                  : qn_remove(world, *entity, Health));
        } else if (choice < 6 && qn_alive(world, other)) {
            assert_ok(qn_link(world, *entity, Likes, other, {(float)left}));
        } else {
            assert_ok(qn_despawn(world, *entity));
        }
    }
}

// The ticks wrap on the way.
static void scattered_changes_in_a_large_world_are_all_undone(void **state) {
    qn_world *world = prepare(*state);
    random_source random = {1};
    static qn_entity crowd[CROWD];
    assert_ok(qn_spawn_many(world, CROWD, crowd, QN(Health)));
    qn_store_of(world)->tick = UINT32_MAX - 40;
    qn_checkpoint *checkpoints[DEPTH] = {NULL};
    uint64_t hashes[DEPTH];
    for (int round = 0, depth = 0; round < 25; round++) {
        for (; depth < DEPTH; depth++) {
            qn_checkpoint *stale = checkpoints[depth];
            checkpoints[depth] = take(world);
            qn_checkpoint_destroy(stale);
            hashes[depth] = hash_of(world);
            stir(world, crowd, &random);
        }
        depth = random_below(&random, DEPTH);
        assert_ok(qn_checkpoint_restore(world, checkpoints[depth]));
        assert_int_equal(hash_of(world), hashes[depth]);
        stir(world, crowd, &random);
    }
    assert_true(qn_store_of(world)->ticks.era > 0);
}

static void a_checkpoint_holds_only_the_blocks_that_changed(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test);
    static qn_entity crowd[CROWD];
    assert_ok(qn_spawn_many(world, CROWD, crowd, QN(Health), QN(Story)));
    const size_t alone = test->allocator.live_bytes;
    qn_checkpoint *first = take(world);
    const size_t whole = test->allocator.live_bytes - alone;
    assert_ok(qn_set(world, crowd[CROWD / 2], Health, {1}));
    qn_checkpoint *second = take(world);
    assert_in_range(test->allocator.live_bytes - alone - whole, 64 * sizeof(Health), whole / 200);
    qn_checkpoint_destroy(first);
    qn_checkpoint_destroy(second);
    assert_in_range(test->allocator.live_bytes, alone, alone + whole / 200);
}

static void a_pending_change_of_what_is_transient_stays_pending(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_register(world, Health, .is.transient = true);
    size_t seen = 0;
    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "watch",
                                                     .query = "Entity, >Health",
                                                     .batch = count_rows,
                                                     .context = &seen}));
    qn_entity touched = qn_spawn(world, QN(Health));
    qn_spawn(world, QN(Health));
    assert_ok(qn_step(world, 1));
    qn_checkpoint *checkpoint = take(world);
    assert_ok(qn_set(world, touched, Health, {5}));
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    seen = 0;
    assert_ok(qn_step(world, 1));
    assert_ok(qn_step(world, 1));
    assert_int_equal(seen, 1);
}

static bool count_copy(void *to, const void *from, void *living) {
    (void)to;
    (void)from;
    ++*(int *)living;
    return true;
}

static void count_free(void *value, void *living) {
    (void)value;
    --*(int *)living;
}

// After a game's library is reloaded, the old hooks are gone.
static void kept_values_pass_to_the_hooks_of_a_reloaded_library(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    int living[3] = {0};
    qn_hooks hooks = {.copy = count_copy, .free = count_free, .context = &living[0]};
    qn_register(world, Health, .hooks = hooks);
    qn_entity entity = qn_spawn(world, QN(Health, {1}));
    qn_checkpoint *checkpoint = take(world);
    assert_int_equal(living[0], 2);

    hooks.context = &living[1];
    qn_register(world, Health, .hooks = hooks);
    assert_ok(qn_set(world, entity, Health, {2}));
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    assert_int_equal(qn_get(world, entity, Health)->points, 1);

    hooks.context = &living[2];
    qn_field wide = {.name = "points", .type = qn_type_primitive(QN_KIND_I64)};
    qn_type wider = {.name = "Health", .count = 1, .fields = &wide};
    assert_ok(qn_component_migrate(world, &(qn_component_desc){.type = &wider, .hooks = hooks}));
    qn_checkpoint_destroy(checkpoint);
    assert_ok(qn_despawn(world, entity));
    assert_memory_equal(living, ((int[]){2, 0, -2}), sizeof living);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(what_was_spawned_goes_and_what_was_despawned_is_back_whole),
        STORAGE_TESTS(a_cleared_world_comes_back_with_its_resources_and_no_observer_hears),
        WORLD_TEST(a_pending_unlink_comes_back_and_dies_with_its_entity),
        WORLD_TEST(what_is_transient_stays_on_survivors_and_is_freed_with_the_rest),
        STORAGE_TESTS(each_copy_of_a_value_is_freed_once),
        WORLD_TEST(a_value_that_cannot_be_copied_is_refused_by_name),
        WORLD_TEST(a_restore_is_refused_where_it_could_not_be_exact),
        STORAGE_TESTS(scattered_changes_in_a_large_world_are_all_undone),
        STORAGE_TESTS(a_checkpoint_holds_only_the_blocks_that_changed),
        WORLD_TEST(a_pending_change_of_what_is_transient_stays_pending),
        WORLD_TEST(kept_values_pass_to_the_hooks_of_a_reloaded_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
