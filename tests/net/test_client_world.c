// What a client's observers find, and what becomes of a client whose world is restored or replaced.
#include "rig.h"

#include <quoin/diff.h>
#include <quoin/snapshot.h>

typedef struct watch {
    const player *who;
    qn_entity other; // the server's
    int calls;
} watch;

static void observe(watch *on, qn_event_kind kind, qn_component component,
                    void (*callback)(const qn_event *event, void *context)) {
    assert_ok(qn_observer_add(on->who->away.world, &(qn_observer_desc){.on = kind,
                                                                       .component = component,
                                                                       .callback = callback,
                                                                       .context = on}));
}

static void find_gun_whole(const qn_event *event, void *context) {
    watch *on = context;
    const qn_world *world = event->world;
    qn_entity scope = qn_get(world, event->entity, Target)->who;
    qn_entity tank = qn_target(world, event->entity, ChildOf);
    assert_int_equal(scope, rig_copy(on->who, on->other));
    assert_int_equal(qn_get(world, scope, Count)->n, 4);
    assert_int_equal(qn_get(world, event->entity, Purse)->coins, 3);
    assert_int_equal(qn_get_resource(world, Input)->at, tank);
    qn_walk child = qn_sources(world, tank, ChildOf);
    assert_true(qn_walk_next(&child) && child.entity == scope);
    assert_true(qn_walk_next(&child) && child.entity == event->entity);
    on->calls++;
}

static void an_observer_finds_all_of_a_datagram_in_place(void **state) {
    rig *net = *state;
    rig_serve(net, NULL);
    player *who = rig_join(net);
    qn_entity gun = qn_spawn(net->world, QN(Purse, {3}));
    qn_entity scope = qn_spawn(net->world, QN(Count, {4}));
    qn_entity tank = qn_spawn(net->world);
    qn_set(net->world, gun, Target, {scope, 0});
    qn_link(net->world, scope, ChildOf, tank);
    qn_link(net->world, gun, ChildOf, tank);
    qn_set_resource(net->world, Input, {.at = tank});
    watch on = {.who = who, .other = scope};
    observe(&on, QN_ON_ADD, QN_ID(Target), find_gun_whole);
    rig_read_down(net, who, rig_write_down(net, who));
    assert_int_equal(on.calls, 1);
}

static void find_other_equal(const qn_event *event, void *context) {
    watch *on = context;
    assert_int_equal(COPY(on->who, on->other, Count)->n, ((const Count *)event->value)->n);
    on->calls++;
}

static void an_observer_finds_all_of_a_rewind_in_place(void **state) {
    rig *net = *state;
    qn_entity pair[] = {qn_spawn(net->world, QN(Count, {1})), qn_spawn(net->world, QN(Count, {1}))};
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, &(qn_client_desc){.predicted = "Count"});
    rig_await(net, who);
    for (int i = 0; i < 2; i++) {
        qn_set(who->away.world, rig_copy(who, pair[i]), Count, {10 + i});
    }
    watch on = {.who = who, .other = pair[1]};
    observe(&on, QN_ON_SET, QN_ID(Count), find_other_equal);
    assert_ok(qn_client_rewind(who->client, &(qn_rewind){0}));
    assert_int_equal(on.calls, 2);
}

static void find_leaver_whole(const qn_event *event, void *context) {
    watch *on = context;
    assert_int_equal(qn_client_remote(on->who->client, event->entity), on->other);
    assert_true(qn_alive(event->world, qn_target(event->world, event->entity, ChildOf)));
    on->calls++;
}

static void a_remove_observer_finds_the_world_as_it_was(void **state) {
    rig *net = *state;
    qn_entity parent = qn_spawn(net->world);
    qn_entity child = qn_spawn(net->world, QN(Count));
    qn_link(net->world, child, ChildOf, parent);
    watch on = {.who = rig_join(net), .other = child};
    observe(&on, QN_ON_REMOVE, QN_ID(Count), find_leaver_whole);
    qn_despawn(net->world, parent);
    rig_run(net, 1);
    assert_int_equal(on.calls, 1);
}

// The client has saved its world, after which the server changed one entity, despawned another,
// spawned a third, and removed a resource.
typedef struct story {
    player *who;
    qn_entity knight;
    qn_entity dragon;
    qn_entity knight_copy;
    qn_entity dragon_copy;
    qn_checkpoint *checkpoint;
    qn_snapshot_load_desc snapshot;
} story;

static story tell_story(rig *net) {
    story told = {.knight = qn_spawn(net->world, QN(Count, {10}), QN(Position))};
    qn_entity ghost = qn_spawn(net->world, QN(Count, {5}));
    qn_set_resource(net->world, Input, {.number = 1});
    told.who = rig_join(net);
    qn_world *away = told.who->away.world;
    told.knight_copy = rig_copy(told.who, told.knight);
    told.checkpoint = qn_checkpoint_take(away);
    told.snapshot.bytes = qn_snapshot_save_bytes(away, NULL, &told.snapshot.length);
    told.snapshot.replace = true;
    told.dragon = qn_spawn(net->world, QN(Count, {900}));
    qn_set(net->world, told.knight, Count, {99});
    qn_remove(net->world, told.knight, Position);
    qn_link(net->world, told.knight, Likes, told.dragon, {2});
    qn_despawn(net->world, ghost);
    qn_remove_resource(net->world, Input);
    rig_run(net, 5);
    told.dragon_copy = rig_copy(told.who, told.dragon);
    return told;
}

static void end_story(rig *net, const story *told, size_t strangers) {
    qn_world *away = told->who->away.world;
    rig_run(net, 1);
    qn_entity knight = rig_copy(told->who, told->knight);
    assert_int_equal(qn_get(away, knight, Count)->n, 99);
    assert_false(qn_has(away, knight, Position));
    assert_int_equal(qn_target(away, knight, Likes), rig_copy(told->who, told->dragon));
    assert_int_equal(COPY(told->who, told->dragon, Count)->n, 900);
    assert_null(qn_get_resource(away, Input));
    assert_int_equal(rig_count(away, "Entity, !IsResource"), 2 + strangers);
    qn_memory_resize(away, (void *)told->snapshot.bytes, 0);
}

static void a_restore_leaves_no_ghost_and_spares_a_stranger(void **state) {
    rig *net = *state;
    story told = tell_story(net);
    qn_world *away = told.who->away.world;
    assert_ok(qn_checkpoint_restore(away, told.checkpoint));
    qn_entity stranger = qn_spawn(away, QN(Count, {-1}));
    assert_int_equal(stranger, told.dragon_copy);
    assert_int_equal(qn_client_entity(told.who->client, told.dragon), 0);
    assert_int_equal(qn_client_remote(told.who->client, stranger), 0);
    end_story(net, &told, 1);
    assert_int_equal(qn_get(away, stranger, Count)->n, -1);
    assert_int_equal(rig_copy(told.who, told.knight), told.knight_copy);
}

static void the_copies_in_a_loaded_snapshot_are_taken_up(void **state) {
    rig *net = *state;
    story told = tell_story(net);
    assert_ok(qn_snapshot_load(told.who->away.world, &told.snapshot));
    end_story(net, &told, 0);
    assert_int_equal(rig_copy(told.who, told.knight), told.knight_copy);
}

static void another_world_s_snapshot_holds_only_strangers(void **state) {
    rig *net = *state;
    story told = tell_story(net);
    fixture level;
    fixture_open(&level, NULL);
    rig_register(level.world);
    for (int i = 0; i < 6; i++) {
        qn_spawn(level.world, QN(Count, {-1}));
    }
    qn_snapshot_load_desc load = {.replace = true};
    load.bytes = qn_snapshot_save_bytes(level.world, NULL, &load.length);
    assert_ok(qn_snapshot_load(told.who->away.world, &load));
    qn_memory_resize(level.world, (void *)load.bytes, 0);
    fixture_close(&level);
    end_story(net, &told, 6);
    assert_int_equal(rig_count(told.who->away.world, "Count.n < 0"), 6);
}

static void a_diff_reader_s_copies_in_a_snapshot_are_strangers(void **state) {
    rig *net = *state;
    story told = tell_story(net);
    fixture replay;
    fixture_open(&replay, NULL);
    rig_register(replay.world);
    qn_diff_writer *writer =
        qn_diff_writer_create(net->world, &(qn_selection_desc){.components = NAMES("Count")});
    qn_diff_reader *reader = qn_diff_reader_create(replay.world, NULL);
    qn_bytes diff;
    assert_ok(qn_diff_write(writer, &diff));
    assert_ok(qn_diff_apply(reader, diff));
    qn_snapshot_load_desc load = {.replace = true};
    load.bytes = qn_snapshot_save_bytes(replay.world, NULL, &load.length);
    assert_ok(qn_snapshot_load(told.who->away.world, &load));
    qn_memory_resize(replay.world, (void *)load.bytes, 0);
    qn_diff_reader_destroy(reader);
    qn_diff_writer_destroy(writer);
    fixture_close(&replay);
    end_story(net, &told, 2);
}

static void a_cleared_world_is_filled_again(void **state) {
    rig *net = *state;
    story told = tell_story(net);
    assert_ok(qn_world_clear(told.who->away.world));
    end_story(net, &told, 0);
}

static void a_clone_or_a_merged_copy_is_the_game_s_own(void **state) {
    rig *net = *state;
    story told = tell_story(net);
    qn_world *away = told.who->away.world;
    qn_clone(away, told.dragon_copy);
    qn_snapshot_load_desc merge = {
        .bytes = told.snapshot.bytes, .length = told.snapshot.length, .merge = true};
    assert_ok(qn_snapshot_load(away, &merge));
    assert_ok(qn_remove_resource(away, Input));
    assert_ok(qn_checkpoint_restore(away, qn_checkpoint_take(away)));
    end_story(net, &told, 3);
}

static void offers_follow_a_restore(void **state) {
    rig *net = *state;
    const player *who = rig_join(net);
    qn_world *away = who->away.world;
    qn_entity door = qn_spawn(away);
    qn_entity revived = qn_client_offer(who->client, 1, qn_spawn(away), true);
    qn_checkpoint *checkpoint = qn_checkpoint_take(away);
    assert_int_equal(qn_client_offer(who->client, 2, door, false), door);
    qn_entity ended = qn_spawn(away);
    assert_ok(qn_client_rewind(who->client, &(qn_rewind){0}));
    assert_int_equal(qn_client_offer(who->client, 3, ended, true), ended);
    assert_ok(qn_checkpoint_restore(away, checkpoint));
    assert_int_equal(qn_spawn(away), ended);

    qn_entity keyed[2];
    for (uint64_t i = 0; i < 2; i++) {
        keyed[i] = qn_spawn(net->world);
        assert_ok(qn_server_set_key(net->server, keyed[i], 2 + i));
    }
    rig_run(net, 1);
    assert_ok(qn_client_rewind(who->client, &(qn_rewind){0}));
    assert_int_equal(rig_copy(who, keyed[0]), door);
    assert_int_not_equal(rig_copy(who, keyed[1]), ended);
    assert_true(qn_alive(away, ended) && !qn_alive(away, revived));
}

static void a_long_list_that_the_game_shortened_is_not_written_past_its_end(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity late = qn_spawn(net->world);
    datagram held = rig_write_down(net, who);
    Target targets[30];
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        targets[i] = (Target){.other = late};
    }
    qn_entity hub = qn_spawn(net->world, QN(Notes, {.targets = {targets, COUNT_OF(targets), 0}}));
    rig_read_down(net, who, rig_write_down(net, who));
    qn_set(who->away.world, rig_copy(who, hub), Notes, {.targets = {&(Target){0}, 1, 0}});
    rig_read_down(net, who, held);
    assert_int_equal(COPY(who, hub, Notes)->targets.count, 1);
    assert_int_equal(COPY(who, hub, Notes)->targets.items->other, rig_copy(who, late));
}

static void a_client_may_be_destroyed_after_its_world(void **state) {
    rig *net = *state;
    qn_entity knight = qn_spawn(net->world, QN(Count), QN(Notes, {.text = "sir"}));
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, &(qn_client_desc){.predicted = "Count"});
    rig_await(net, who);
    qn_spawn(net->world);
    datagram late = rig_write_down(net, who);
    qn_lossy_destroy(who->up);
    qn_lossy_destroy(who->down);
    who->up = who->down = NULL;
    qn_world_destroy(who->away.world);
    who->away.world = NULL;

    assert_refused(&who->away, qn_client_read(who->client, net->now, BYTES_OF(late)),
                   QN_ERROR_STATE, "destroyed");
    assert_refused(&who->away, qn_client_rewind(who->client, &(qn_rewind){0}), QN_ERROR_STATE,
                   "destroyed");
    assert_int_equal(qn_client_entity(who->client, knight), 0);
    qn_client_destroy(who->client);
    who->client = NULL;
    assert_int_equal(who->away.allocator.live_blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_observer_finds_all_of_a_datagram_in_place),
        RIG_TEST(an_observer_finds_all_of_a_rewind_in_place),
        RIG_TEST(a_remove_observer_finds_the_world_as_it_was),
        RIG_TEST(a_restore_leaves_no_ghost_and_spares_a_stranger),
        RIG_TEST(the_copies_in_a_loaded_snapshot_are_taken_up),
        RIG_TEST(another_world_s_snapshot_holds_only_strangers),
        RIG_TEST(a_diff_reader_s_copies_in_a_snapshot_are_strangers),
        RIG_TEST(a_cleared_world_is_filled_again),
        RIG_TEST(a_clone_or_a_merged_copy_is_the_game_s_own),
        RIG_TEST(offers_follow_a_restore),
        RIG_TEST(a_long_list_that_the_game_shortened_is_not_written_past_its_end),
        RIG_TEST(a_client_may_be_destroyed_after_its_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
