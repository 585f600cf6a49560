// Declared prediction: what a client does when it was right, and when it was wrong.
#include "match.h"

#include <quoin/checkpoint.h>

#include <math.h>
#include <stdlib.h>

static const qn_lossy_desc slow = {.delay = 4 * MATCH_STEP};
static const qn_lossy_desc bad = {.delay = 0.08, .jitter = 0.04, .loss = 0.15, .repeats = 0.05};

static qn_realtime_stats at_client(const contestant *who) {
    return qn_client_get_realtime(who->client);
}

static void shove(match *game, const contestant *who, float way) {
    qn_get_mut(game->world, who->walker, Place)->x += way;
}

static void press_fire(match *game, contestant *who) {
    who->stick.fire = true;
    match_run(game, 1);
    who->stick.fire = false;
}

static void assert_agrees(match *game, contestant *who) {
    who->stick = (Stick){0};
    match_run(game, 192);
    const Walker *there = qn_get(game->world, who->walker, Walker);
    assert_exactly(match_x(who, who->walker), qn_get(game->world, who->walker, Place)->x);
    assert_int_equal(COPY(who->link, who->walker, Walker)->luck, there->luck);
    assert_int_equal(rig_count(who->world, "Shot"), 0);

    // And it is predicting again, rightly.
    uint64_t replays = at_client(who).replays;
    float start = match_x(who, who->walker);
    who->stick.push = 1;
    match_run(game, 32);
    assert_in_range(match_x(who, who->walker) - start, 29, 34);
    assert_int_equal(at_client(who).replays, replays);
}

static void a_walker_moves_at_once_and_a_right_prediction_is_not_replayed(void **state) {
    match *game = *state;
    game->desc.exact = true;
    contestant *who = match_join(game, slow);
    match_run(game, 128);
    int runs = who->diary.runs;
    uint64_t first = at_client(who).tick;
    who->stick.push = 2;
    for (int tick = 1; tick <= 64; tick++) {
        match_run(game, 1);
        assert_exactly(match_x(who, who->walker), 2 * (double)(at_client(who).tick - first));
        assert_true(tick > 5 || qn_get(game->world, who->walker, Place)->x == 0);
    }
    assert_in_range(at_client(who).tick - first, 63, 65);
    assert_int_equal(who->diary.runs - runs, at_client(who).tick - first);
}

static void a_wrong_prediction_is_replayed_once_from_the_servers_tick(void **state) {
    match *game = *state;
    game->desc.exact = true;
    contestant *who = match_join(game, slow);
    uint64_t first = at_client(who).tick;
    who->stick.push = 1;
    match_run(game, 32);
    qn_realtime_stats before = at_client(who);
    shove(game, who, 50);
    match_run(game, 4);
    assert_exactly(match_x(who, who->walker), (double)(at_client(who).tick - first));
    double lead = at_client(who).lead / MATCH_STEP;
    for (int tick = 0; tick < 32; tick++) {
        match_run(game, 1);
        assert_exactly(match_x(who, who->walker), 50 + (double)(at_client(who).tick - first));
    }
    assert_int_equal(at_client(who).replays - before.replays, 1);
    assert_exactly((double)(at_client(who).replayed - before.replayed), lead - 1);
    assert_false(qn_get_resource(who->world, NetTick)->replaying);
    assert_int_equal(qn_get_resource(who->world, NetTick)->number, at_client(who).tick);
}

static void a_correction_fades_in_a_straight_line_but_a_teleport_does_not(void **state) {
    match *game = *state;
    game->desc.smoothing = 8 * MATCH_STEP;
    contestant *who = match_join(game, slow);
    shove(game, who, 64);
    match_run(game, 4);
    for (int tick = 0; tick <= 12; tick++) {
        assert_exactly(match_x(who, who->walker), 8 * fmin(tick, 8));
        match_run(game, 1);
        // The systems never see what is drawn.
        assert_exactly(who->diary.x[at_client(who).tick], 64);
    }
    shove(game, who, 101);
    match_run(game, 5);
    assert_exactly(match_x(who, who->walker), 165);
}

static void an_angle_and_a_rotation_are_corrected_the_short_way(void **state) {
    match *game = *state;
    game->desc.smoothing = 2 * MATCH_STEP;
    contestant *who = match_add(game, slow);
    assert_ok(qn_set(game->world, who->walker, Facing, {3, {0, 0, 0, 1}, 0}));
    match_run(game, 128);
    // A quarter turn about z, with the other sign.
    const float half = sqrtf(0.5f);
    assert_ok(qn_set(game->world, who->walker, Facing, {-3, {0, 0, -half, -half}, 0}));
    match_run(game, 5);
    const Facing *facing = COPY(who->link, who->walker, Facing);
    assert_near(facing->yaw, -3.14159265, 1e-6);
    assert_near(facing->spin[2], -sin(3.14159265 / 8), 1e-6);
    assert_near(facing->spin[3], -cos(3.14159265 / 8), 1e-6);
    match_run(game, 1);
    assert_exactly(COPY(who->link, who->walker, Facing)->yaw, -3);
    assert_exactly(COPY(who->link, who->walker, Facing)->spin[3], -half);
}

static void frames_between_ticks_show_an_even_walk(void **state) {
    match *game = *state;
    contestant *who = match_add(game, slow);
    who->frame_beats = 1;
    who->stick.push = 16;
    match_run(game, 256);
    for (int beat = 0; beat < 200; beat++) {
        float before = match_x(who, who->walker);
        match_beat(game);
        assert_near(match_x(who, who->walker) - before, 1, 0.1);
    }
}

static void at_rest_nothing_is_marked_as_changed(void **state) {
    match *game = *state;
    contestant *ann = match_add(game, bad);
    contestant *bob = match_join(game, bad);
    qn_query *changed = fixture_query(&ann->link->away, "Entity, >Place | >Stick | >Walker");
    ann->stick.push = 1;
    bob->stick.push = 1;
    match_run(game, 32);
    ann->stick.push = 0;
    bob->stick.push = 0;
    match_run(game, 64);
    assert_int_equal(qn_query_count(changed), 2);
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
    }
    match_run(game, 128);
    assert_int_equal(qn_query_count(changed), 0);
}

typedef struct tally {
    int first; // events outside replays
    int again;
} tally;

static void count_event(const qn_event *event, void *context) {
    tally *events = context;
    bool is_replaying = qn_get_resource(event->world, NetTick)->replaying;
    events->first += !is_replaying;
    events->again += is_replaying;
}

static void watch_shots(const contestant *who, qn_event_kind on, tally *events) {
    assert_ok(qn_observer_add(who->world, &(qn_observer_desc){.on = on,
                                                              .component = QN_ID(Shot),
                                                              .callback = count_event,
                                                              .context = events}));
}

static qn_entity shot_of(qn_world *world, int barrel) {
    qn_query *query = qn_query_of(world, barrel == 0 ? "Shot Place.y == 0" : "Shot Place.y == 1");
    qn_entity shot = qn_query_first(query);
    qn_query_destroy(query);
    assert_int_not_equal(shot, 0);
    return shot;
}

static void a_predicted_spawn_becomes_the_servers_without_a_replay(void **state) {
    match *game = *state;
    contestant *ann = match_add(game, slow);
    contestant *bob = match_join(game, slow);
    static tally added;
    static tally removed;
    watch_shots(ann, QN_ON_ADD, &added);
    watch_shots(ann, QN_ON_REMOVE, &removed);
    uint64_t replays = at_client(ann).replays;
    press_fire(game, ann);
    qn_entity guesses[] = {shot_of(ann->world, 0), shot_of(ann->world, 1)};
    int64_t luck = COPY(ann->link, ann->walker, Walker)->luck;
    assert_int_equal(rig_count(game->world, "Shot"), 0);
    match_run(game, 20);
    for (int barrel = 0; barrel < 2; barrel++) {
        qn_entity shot = shot_of(game->world, barrel);
        assert_int_equal(match_copy(ann, shot), guesses[barrel]);
        assert_ptr_equal(qn_server_owner(game->net.server, shot), ann->link->peer);
        assert_true(match_x(ann, shot) > qn_get(game->world, shot, Place)->x);
        assert_true(match_x(bob, shot) < qn_get(game->world, shot, Place)->x);
    }
    assert_int_equal(qn_get(game->world, ann->walker, Walker)->luck, luck);
    match_run(game, 64);
    assert_int_equal(rig_count(ann->world, "Shot") + rig_count(bob->world, "Shot"), 0);
    assert_int_equal(at_client(ann).replays, replays);
    assert_true(added.first == 2 && removed.first == 2 && added.again + removed.again == 0);

    // Another tick, or another walker, draws another number.
    ann->stick.fire = true;
    press_fire(game, bob);
    assert_int_not_equal(COPY(ann->link, ann->walker, Walker)->luck, luck);
    assert_int_not_equal(COPY(ann->link, ann->walker, Walker)->luck,
                         COPY(bob->link, bob->walker, Walker)->luck);
}

static void a_replay_spawns_and_draws_as_before_and_observers_can_tell(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    static tally added;
    watch_shots(who, QN_ON_ADD, &added);
    shove(game, who, 10);
    press_fire(game, who);
    int64_t luck = COPY(who->link, who->walker, Walker)->luck;
    uint64_t replays = at_client(who).replays;
    for (int tick = 0; tick < 30; tick++) {
        match_run(game, 1);
        assert_int_equal(rig_count(who->world, "Shot"), 2);
        assert_int_equal(COPY(who->link, who->walker, Walker)->luck, luck);
    }
    assert_int_equal(at_client(who).replays, replays + 1);
    assert_true(added.first == 2 && added.again == 2);
    assert_int_equal(match_copy(who, shot_of(game->world, 1)), shot_of(who->world, 1));
}

static void a_spawn_that_the_server_does_not_make_goes_and_one_that_it_does_comes(void **state) {
    match *game = *state;
    game->desc.exact = true;
    contestant *who = match_join(game, slow);
    qn_get_mut(game->world, who->walker, Walker)->is_jammed = true;
    press_fire(game, who);
    assert_int_equal(rig_count(who->world, "Shot"), 2);
    match_run(game, 4);
    assert_int_equal(rig_count(who->world, "Shot"), 0);
    match_run(game, 16);

    qn_entity gift =
        qn_spawn(game->world, QN(Shot, {100}), QN(Place), QN(NetPredicted, {.by = who->walker}));
    uint64_t born = qn_peer_get_realtime(who->link->peer).tick;
    match_run(game, 5);
    assert_exactly(match_x(who, gift), 4 * (double)(at_client(who).tick - born));
}

static void the_server_can_overrule_a_predicted_despawn(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    press_fire(game, who);
    match_run(game, 41);
    assert_int_equal(rig_count(who->world, "Shot"), 0);
    qn_entity shot = shot_of(game->world, 0);
    qn_get_mut(game->world, shot, Shot)->life = 100;
    match_run(game, 16);
    assert_int_equal(rig_count(who->world, "Shot"), 1);
    assert_int_equal(match_copy(who, shot), shot_of(who->world, 0));
}

static void play_wildly(match *game, contestant *who) {
    (void)game;
    who->stick.push = (int8_t)(game->beats / 40 % 7 - 3);
    who->stick.fire = game->beats / 16 % 9 == 0;
}

static void play_then_calm(match *game, int ticks) {
    game->before_frame = play_wildly;
    match_run(game, ticks);
    game->before_frame = NULL;
}

static void prediction_goes_on_after_reconnecting(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    qn_entity copy = match_copy(who, who->walker);
    play_then_calm(game, 40);
    assert_ok(qn_client_reconnect(who->client));
    play_then_calm(game, 40);
    assert_agrees(game, who);
    assert_int_equal(match_copy(who, who->walker), copy);
}

static void prediction_goes_on_with_a_server_whose_ticks_begin_again(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    qn_entity other = qn_spawn(game->world, QN(Place, {1, 0}));
    play_then_calm(game, 400);
    qn_server_destroy(game->net.server);
    match_serve(game, NULL);
    who->link->peer = qn_peer_create(game->net.server, NULL);
    assert_ok(qn_server_set_owner(game->net.server, who->walker, who->link->peer));
    assert_ok(qn_set(game->world, other, Place, {2, 0}));
    assert_ok(qn_client_reconnect(who->client));
    // What is still on its way was meant for the old server.
    for (qn_bytes stale; qn_lossy_receive(who->link->up, game->net.now + 4 * MATCH_STEP, &stale);) {
    }
    assert_agrees(game, who);
    assert_exactly(match_x(who, other), 2);
    assert_in_range(at_client(who).tick, 200, 260);
}

QN_COMPONENT(Extra, (int32_t, n));

static void prediction_goes_on_after_the_types_and_the_systems_are_reloaded(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    play_then_calm(game, 40);
    assert_ok(QN_REGISTER(who->world, Extra));
    assert_ok(QN_REGISTER(game->world, Extra));
    qn_register(game->world, Stick, .fields = {{"turn", .step = 0.25}});
    match_add_rules(game->world, &game->diary);
    match_add_rules(who->world, &who->diary);
    play_then_calm(game, 40);
    assert_agrees(game, who);

    // Both ends use an input as it is sent.
    who->stick.turn = 0.3f;
    match_run(game, 16);
    assert_exactly(COPY(who->link, who->walker, Stick)->turn, 0.25);
    assert_exactly(qn_get(game->world, who->walker, Stick)->turn, 0.25);
}

static void prediction_goes_on_after_either_world_is_restored(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    qn_world *worlds[] = {who->world, game->world};
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        play_then_calm(game, 30);
        qn_checkpoint *kept = qn_checkpoint_take(worlds[i]);
        play_then_calm(game, 30);
        assert_ok(qn_checkpoint_restore(worlds[i], kept));
        qn_checkpoint_destroy(kept);
        assert_agrees(game, who);
    }
    assert_ok(qn_world_clear(who->world));
    assert_agrees(game, who);
}

static void over_a_bad_link_no_shot_is_ever_there_twice(void **state) {
    match *game = *state;
    contestant *ann = match_add(game, bad);
    contestant *bob = match_join(game, bad);
    ann->frame_beats = 7;
    ann->drift = 0.005;
    qn_query *shots = fixture_query(&ann->link->away, "NetPredicted, Shot");
    game->before_frame = play_wildly;
    for (int tick = 0; tick < 1000; tick++) {
        if (tick % 23 == 0) {
            shove(game, ann, 3);
        }
        match_run(game, 1);
        uint64_t keys[64];
        size_t count = 0;
        for (qn_iter it = qn_query_iter(shots); qn_next(&it);) {
            for (size_t i = 0; i < it.count; i++) {
                assert_in_range(count, 0, COUNT_OF(keys) - 1);
                keys[count] = qn_read(&it, NetPredicted)[i].key;
                for (size_t other = 0; other < count; other++) {
                    assert_int_not_equal(keys[other], keys[count]);
                }
                count++;
            }
        }
        assert_true(tick < 64 || count >= 6);
    }
    assert_in_range(at_client(ann).replays, 40, 200);
    game->before_frame = NULL;
    bob->stick = (Stick){0};
    rig_weather(ann->link, slow);
    assert_agrees(game, ann);
}

static void meddle(qn_iter *it, void *context) {
    (void)it;
    match *game = context;
    assert_status(qn_server_capture(game->net.server), QN_ERROR_STATE);
    assert_status(qn_server_simulate(game->net.server), QN_ERROR_STATE);
}

static void a_system_that_fails_is_reported_and_the_ticks_go_on(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    qn_system_desc system = {
        .name = "meddle", .set = "play", .run = meddle, .context = game, .exclusive = true};
    assert_ok(qn_system_add(game->world, &system));
    (void)qn_server_simulate(game->net.server);
    assert_reported(&game->net.home, QN_ERROR_STATE, "cannot simulate within a tick");
    assert_ok(qn_system_remove(game->world, "meddle"));

    assert_ok(qn_system_remove(who->world, "play"));
    uint64_t tick = at_client(who).tick;
    assert_refused(
        &who->link->away,
        qn_client_advance(who->client, match_clock(game, who) + 2 * MATCH_STEP, QN(Stick)),
        QN_ERROR_NOT_FOUND, "play");
    assert_true(at_client(who).tick > tick);
    assert_ok(
        qn_system_set_add(who->world, &(qn_system_set_desc){.name = "play", .schedule = "play"}));
    assert_agrees(game, who);
}

// Returns whether the allocation was reached.
static bool play_with_failure(match *game, bool at_server, size_t nth) {
    contestant *ann = match_add(game, (qn_lossy_desc){.delay = MATCH_STEP});
    counting_allocator *failing =
        at_server ? &game->net.home.allocator : &ann->link->away.allocator;
    qn_entity runner = qn_spawn(game->world, QN(Place));
    game->may_run_out = true;
    allocator_fail(failing, nth, FAIL_ONCE);
    for (int tick = 0; tick < 24; tick++) {
        ann->stick = (Stick){.push = 1, .fire = tick == 14};
        qn_get_mut(game->world, runner, Place)->x += 1;
        if (tick == 15) {
            shove(game, ann, 5);
        }
        match_run(game, 1);
    }
    bool has_failed = failing->refusals > 0;
    allocator_recover(failing);
    game->net.home.unclaimed_errors = 0;
    ann->link->away.unclaimed_errors = 0;
    ann->stick = (Stick){0};
    match_run(game, 14);
    assert_exactly(match_x(ann, ann->walker), qn_get(game->world, ann->walker, Place)->x);
    assert_exactly(match_x(ann, runner), 24);
    assert_int_equal(rig_count(ann->world, "Shot"), rig_count(game->world, "Shot"));
    return has_failed;
}

// Most of them are of joining, which net/allocation sweeps, so only QUOIN_LARGE tries every one.
static void any_allocation_may_fail_at_either_end(void **state) {
    match *game = *state;
    size_t stride = getenv("QUOIN_LARGE") != NULL ? 1 : 3;
    for (int at_server = 0; at_server < 2; at_server++) {
        size_t nth = 1;
        for (bool has_failed = true; has_failed; nth += stride) {
            has_failed = play_with_failure(game, at_server != 0, nth);
            match_close(game);
            match_open(game);
        }
        assert_true(nth > 50);
    }
}

static void a_declaration_that_runs_out_of_memory_can_be_made_again(void **state) {
    match *game = *state;
    rig_serve(&game->net, &(qn_server_desc){.filter = "Place"});
    player *who = rig_add(&game->net, NULL, NULL);
    match_register(who->away.world);
    fixture *ends[] = {&game->net.home, &who->away};
    for (size_t end = 0; end < COUNT_OF(ends); end++) {
        size_t nth = 0;
        for (qn_status status = QN_ERROR_MEMORY; status != QN_OK;) {
            assert_status(status, QN_ERROR_MEMORY);
            allocator_fail(&ends[end]->allocator, ++nth, FAIL_FROM_THEN_ON);
            status = end == 0 ? qn_server_declare(game->net.server, &game->desc)
                              : qn_client_declare(who->client, &game->desc);
        }
        allocator_recover(&ends[end]->allocator);
        ends[end]->unclaimed_errors = 0;
        assert_true(nth > 5);
    }
    rig_await(&game->net, who);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MATCH_TEST(a_walker_moves_at_once_and_a_right_prediction_is_not_replayed),
        MATCH_TEST(a_wrong_prediction_is_replayed_once_from_the_servers_tick),
        MATCH_TEST(a_correction_fades_in_a_straight_line_but_a_teleport_does_not),
        MATCH_TEST(an_angle_and_a_rotation_are_corrected_the_short_way),
        MATCH_TEST(frames_between_ticks_show_an_even_walk),
        MATCH_TEST(at_rest_nothing_is_marked_as_changed),
        MATCH_TEST(a_predicted_spawn_becomes_the_servers_without_a_replay),
        MATCH_TEST(a_replay_spawns_and_draws_as_before_and_observers_can_tell),
        MATCH_TEST(a_spawn_that_the_server_does_not_make_goes_and_one_that_it_does_comes),
        MATCH_TEST(the_server_can_overrule_a_predicted_despawn),
        MATCH_TEST(prediction_goes_on_after_reconnecting),
        MATCH_TEST(prediction_goes_on_with_a_server_whose_ticks_begin_again),
        MATCH_TEST(prediction_goes_on_after_the_types_and_the_systems_are_reloaded),
        MATCH_TEST(prediction_goes_on_after_either_world_is_restored),
        MATCH_TEST(over_a_bad_link_no_shot_is_ever_there_twice),
        MATCH_TEST(a_system_that_fails_is_reported_and_the_ticks_go_on),
        MATCH_TEST(any_allocation_may_fail_at_either_end),
        MATCH_TEST(a_declaration_that_runs_out_of_memory_can_be_made_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
