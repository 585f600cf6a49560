// Declared interpolation, and lag compensation, which must come to the same values.
#include "match.h"

#include "net/client/client.h"
#include "net/server/realtime/state.h"

#include <quoin/space.h>

#include <math.h>

#define PI 3.14159265358979

static const qn_lossy_desc slow = {.delay = 4 * MATCH_STEP};
static const qn_lossy_desc bad = {.delay = 0.08, .jitter = 0.04, .loss = 0.15, .repeats = 0.05};

static qn_entity runner;

static double shown(const contestant *who) {
    return qn_client_get_realtime(who->client).shown;
}

static uint64_t newest(const contestant *who) {
    return qn_peer_get_stats(who->link->peer).tick;
}

static void run_evenly(match *game, uint64_t capture) {
    assert_ok(qn_set(game->world, runner, Place, {8 * (float)capture, 0}));
}

static contestant *watch_runner(match *game, qn_lossy_desc weather, int frame_beats) {
    runner = qn_spawn(game->world, QN(Place), QN(Facing, {0, {0, 0, 0, 1}, 0}));
    contestant *who = match_add(game, weather);
    who->frame_beats = frame_beats;
    match_run(game, 192);
    return who;
}

// Runs to the frame that shows that time.
static void run_until_shown(match *game, const contestant *who, double time) {
    while (shown(who) < time) {
        match_beat(game);
    }
    assert_exactly(shown(who), time);
}

static void a_runner_is_exactly_where_it_was_at_the_time_on_show(void **state) {
    match *game = *state;
    const struct {
        qn_lossy_desc weather;
        double drift;
        int most_stalls; // of 3,000 frames
        int most_delay;  // in ticks
    } all[] = {{slow, 0, 0, 2}, {slow, 0.01, 0, 4}, {slow, -0.01, 0, 4}, {bad, 0.002, 15, 8}};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        game->before_capture = run_evenly;
        runner = qn_spawn(game->world, QN(Place));
        contestant *who = match_add(game, all[i].weather);
        who->frame_beats = 7;
        who->drift = all[i].drift;
        match_run(game, 256);
        int stalls = 0;
        for (int frame = 0; frame < 3000; frame++) {
            double before = shown(who);
            for (int beat = 0; beat < 7; beat++) {
                match_beat(game);
            }
            double pace = (shown(who) - before) / (7.0 / BEATS_A_TICK);
            stalls += pace < 0.85;
            assert_true(pace >= 0 && pace < 1.15);
            assert_true(qn_client_get_realtime(who->client).delay <=
                        (all[i].most_delay + 0.5) * MATCH_STEP);
            assert_exactly(match_x(who, runner), 8 * shown(who));
        }
        assert_in_range(stalls, 0, all[i].most_stalls);
        match_close(game);
        match_open(game);
    }
}

static double delay_after(match *game, contestant *who, qn_lossy_desc weather) {
    rig_weather(who->link, weather);
    match_run(game, 400);
    return (double)newest(who) - shown(who);
}

static void the_delay_follows_the_link_and_keeps_what_was_asked_for(void **state) {
    match *game = *state;
    contestant *ann = watch_runner(game, slow, BEATS_A_TICK);
    assert_exactly(delay_after(game, ann, slow), 4 + 2);
    double jittery =
        delay_after(game, ann, (qn_lossy_desc){.delay = 4 * MATCH_STEP, .jitter = 0.2});
    assert_true(jittery > 4 + 7 && jittery < 4 + 15);
    assert_near(delay_after(game, ann, slow), 4 + 2, 0.01);

    game->desc.min_delay = 5 * MATCH_STEP;
    assert_exactly(delay_after(game, match_add(game, slow), slow), 4 + 2 + 5);
}

static void after_a_rest_a_move_takes_its_own_tick_alone(void **state) {
    match *game = *state;
    contestant *who = watch_runner(game, slow, 4);
    for (int move = 0; move < 3; move++) {
        double tick = (double)newest(who) + 1;
        assert_ok(qn_set(game->world, runner, Place, {16 * (float)(move + 1), 0}));
        for (int beat = 0; beat < 100 * BEATS_A_TICK; beat++) {
            match_beat(game);
            double fraction = fmin(fmax(shown(who) - (tick - 1), 0), 1);
            assert_exactly(match_x(who, runner), 16 * (move + fraction));
        }
    }
}

enum {
    CROWD = 400, // whose records take several datagrams
};

// Every third member of a crowd sets off at `tick`, and runs for ten ticks.
static void check_start_after_losses(match *game, int lost_before, int lost_after) {
    qn_entity crowd[CROWD];
    assert_ok(qn_spawn_many(game->world, CROWD, crowd, QN(Place), QN(Count)));
    game->desc.min_delay = 12 * MATCH_STEP;
    contestant *who = match_join(game, slow);
    who->frame_beats = 4;
    double tick = (double)newest(who) + 1 + lost_before;
    for (int since = -lost_before; since < 40; since++) {
        qn_lossy_desc weather = slow;
        weather.loss = since < lost_after;
        rig_weather(who->link, weather);
        for (int i = 0; since >= 0 && since < 10 && i < CROWD; i++) {
            assert_ok(qn_set(game->world, crowd[i], Count, {since}));
            assert_ok(
                qn_set(game->world, crowd[i], Place, {i % 3 ? 0 : 8 * (float)(since + 1), 0}));
        }
        for (int beat = 0; beat < BEATS_A_TICK; beat++) {
            match_beat(game);
            double run = fmin(fmax(shown(who) - (tick - 1), 0), 10);
            for (int i = 0; i < CROWD; i += 7) {
                assert_near(match_x(who, crowd[i]), i % 3 ? 0 : 8 * run, 1e-4);
            }
        }
    }
    assert_true(shown(who) > tick + 10);
}

static void a_move_starts_on_time_although_the_updates_around_it_are_lost(void **state) {
    match *game = *state;
    check_start_after_losses(game, 3, 0);
    match_close(game);
    match_open(game);
    game->desc.max_lag = -1;
    check_start_after_losses(game, 3, 2);
}

static void a_step_there_and_back_leaves_nothing_half_way(void **state) {
    match *game = *state;
    contestant *who = watch_runner(game, slow, 4);
    double tick = (double)newest(who) + 1;
    assert_ok(qn_set(game->world, runner, Place, {16, 0}));
    match_run(game, 1);
    assert_ok(qn_set(game->world, runner, Place, {0, 0}));
    run_until_shown(game, who, tick - 0.5);
    assert_exactly(match_x(who, runner), 8);
    who->is_minimised = true;
    match_run(game, 4);
    who->is_minimised = false;
    match_run(game, 1);
    assert_exactly(match_x(who, runner), 0);
}

static void teleports_jump_and_turns_go_the_short_way(void **state) {
    match *game = *state;
    contestant *who = watch_runner(game, slow, 4);
    assert_ok(qn_set(game->world, runner, Facing, {3, {0, 0, 0, 1}, 0}));
    match_run(game, 16);
    double tick = (double)newest(who) + 1;
    // A third of a turn about x, with the other sign.
    assert_ok(qn_set(game->world, runner, Facing, {-3, {-sqrtf(0.75f), 0, 0, -0.5f}, 7}));
    assert_ok(qn_set(game->world, runner, Place, {60, 81}));
    for (int quarter = 1; quarter < 4; quarter++) {
        run_until_shown(game, who, tick - 1 + quarter / 4.0);
        const Facing *facing = COPY(who->link, runner, Facing);
        assert_near(facing->yaw, 3 + (2 * PI - 6) * quarter / 4, 1e-6);
        assert_near(facing->spin[0], sin(PI / 3 * quarter / 4), 1e-6);
        assert_near(facing->spin[3], cos(PI / 3 * quarter / 4), 1e-6);
        assert_int_equal(facing->mode, 0);
        assert_exactly(match_x(who, runner), 0);
    }
    run_until_shown(game, who, tick);
    assert_exactly(COPY(who->link, runner, Facing)->yaw, -3);
    assert_int_equal(COPY(who->link, runner, Facing)->mode, 7);
    assert_exactly(match_x(who, runner), 60);
}

// Each lives for three ticks, and the next takes its slot in the tick in which it goes.
static void relay(match *game, uint64_t capture) {
    if (capture % 3 == 0) {
        qn_query *old = qn_query_of(game->world, "Place Count");
        assert_ok(qn_query_despawn(old));
        qn_query_destroy(old);
        runner = qn_spawn(game->world, QN(Place), QN(Count, {(int32_t)capture}));
    }
    if (qn_alive(game->world, runner)) {
        run_evenly(game, capture);
    }
}

static void spawns_and_despawns_come_at_the_time_on_show(void **state) {
    match *game = *state;
    runner = 0;
    game->desc.min_delay = 8 * MATCH_STEP;
    game->before_capture = relay;
    contestant *who = match_join(game, slow);
    who->frame_beats = 4;
    qn_query *runners = fixture_query(&who->link->away, "Place Count");
    for (int beat = 0; beat < 100 * BEATS_A_TICK; beat++) {
        match_beat(game);
        double born = 3 * floor(shown(who) / 3);
        assert_int_equal(qn_query_count(runners), 1);
        qn_entity copy = qn_query_first(runners);
        assert_exactly(qn_get(who->world, copy, Count)->n, born);
        assert_exactly(qn_get(who->world, copy, Place)->x, 8 * fmin(shown(who), born + 2));
    }
}

static void links_and_references_wait_for_a_delayed_spawn(void **state) {
    match *game = *state;
    contestant *who = watch_runner(game, slow, BEATS_A_TICK);
    double tick = (double)newest(who) + 1;
    qn_entity late = qn_spawn(game->world, QN(Place));
    qn_entity prompt = qn_spawn(game->world, QN(Target, {.who = late}));
    qn_entity other = qn_spawn(game->world, QN(Count));
    assert_ok(qn_link(game->world, late, ChildOf, prompt));
    assert_ok(qn_link(game->world, other, ChildOf, prompt));
    assert_ok(qn_link(game->world, prompt, Likes, late));
    run_until_shown(game, who, tick - 1);
    assert_int_equal(match_copy(who, late), 0);
    assert_int_equal(COPY(who->link, prompt, Target)->who, 0);
    run_until_shown(game, who, tick);
    qn_entity copy = rig_copy(who->link, late);
    assert_int_equal(COPY(who->link, prompt, Target)->who, copy);
    assert_int_equal(qn_target(who->world, match_copy(who, prompt), Likes), copy);
    qn_walk children = qn_sources(who->world, match_copy(who, prompt), ChildOf);
    assert_true(qn_walk_next(&children) && children.entity == copy);
}

static void a_message_is_held_until_what_it_names_is_on_show(void **state) {
    match *game = *state;
    game->desc.min_delay = 30 * MATCH_STEP;
    contestant *who = watch_runner(game, slow, BEATS_A_TICK);
    double tick = (double)newest(who) + 1;
    qn_entity late = qn_spawn(game->world, QN(Place));
    assert_ok(qn_peer_send(who->link->peer, QN_SEND_RELIABLE, QN(Target, {.who = late})));
    qn_value message;
    run_until_shown(game, who, tick - 1);
    assert_false(qn_client_receive(who->client, &message));
    run_until_shown(game, who, tick);
    assert_true(qn_client_receive(who->client, &message));
    assert_int_equal(qn_message_as(message, Target)->who, rig_copy(who->link, late));
}

static void a_client_that_draws_no_frames_piles_nothing_up(void **state) {
    match *game = *state;
    runner = 0;
    game->before_capture = relay;
    contestant *who = match_join(game, bad);
    who->is_minimised = true;
    match_run(game, 300);
    size_t bytes = who->link->away.allocator.live_bytes;
    match_run(game, 1500);
    assert_in_range(who->link->away.allocator.live_bytes, 0, bytes + bytes / 10);
    who->is_minimised = false;
    match_run(game, 1);
    assert_in_range((double)newest(who) - shown(who), 5, 16);
}

static void a_spectator_learns_the_types_and_the_step(void **state) {
    match *game = *state;
    game->before_capture = run_evenly;
    game->desc = (qn_realtime_desc){.step = MATCH_STEP, .interpolated = {{.component = "Place"}}};
    runner = qn_spawn(game->world, QN(Place));
    match_serve(game, NULL);
    player *link = rig_add(&game->net, NULL, &(qn_client_desc){.learn = true});
    contestant *who = &game->contestants[game->count++];
    *who = (contestant){
        .link = link, .world = link->away.world, .client = link->client, .frame_beats = 7};
    assert_ok(qn_client_declare(who->client,
                                &(qn_realtime_desc){.interpolated = {{.component = "Place"}}}));
    match_run(game, 128);
    assert_exactly(match_x(who, runner), 8 * shown(who));
    assert_in_range((double)newest(who) - shown(who), 1, 3);
    assert_near(qn_peer_get_realtime(link->peer).shown, shown(who), 2);
}

// Lag compensation

typedef struct sighting {
    match *game;
    float x;      // of the runner
    size_t found; // at the point
    double point[2];
} sighting;

static qn_status look(void *context) {
    sighting *seen = context;
    qn_world *world = seen->game->world;
    qn_found found = {0};
    seen->x = qn_get(world, runner, Place)->x;
    qn_status status = qn_space_within(world, QN_ID(Place), seen->point, 0, &found);
    seen->found = found.count;
    qn_found_free(world, &found);
    return status;
}

static sighting look_as(match *game, const contestant *who, double x) {
    sighting seen = {.game = game, .point = {x, 0}};
    assert_ok(
        qn_server_as_seen(game->net.server, who != NULL ? who->link->peer : NULL, look, &seen));
    return seen;
}

// The player aims at the runner where the last frame drew it.
static void aim(match *game, contestant *who) {
    (void)game;
    qn_entity copy = match_copy(who, runner);
    who->stick.turn = copy != 0 ? qn_get(who->world, copy, Place)->x : 0;
}

typedef struct score {
    match *game;
    int shots;
    int hits;
    int hits_in_the_present;
} score;

static void judge(qn_iter *it, void *context) {
    score *kept = context;
    for (size_t i = 0; i < it->count; i++) {
        float aimed = qn_read(it, Stick)[i].turn;
        sighting seen = {.game = kept->game, .point = {aimed, 0}};
        qn_server *server = kept->game->net.server;
        assert_ok(qn_server_as_seen(server, qn_server_owner(server, it->entities[i]), look, &seen));
        kept->shots++;
        kept->hits += seen.found == 1 && seen.x == aimed;
        kept->hits_in_the_present += look_as(kept->game, NULL, aimed).found > 0;
    }
}

static void the_server_finds_the_runner_exactly_where_each_player_aimed(void **state) {
    match *game = *state;
    assert_ok(qn_space_create(game->world, &(qn_space_desc){.component = QN_ID(Place)}));
    game->before_capture = run_evenly;
    game->before_frame = aim;
    contestant *ann = watch_runner(game, slow, 7);
    contestant *bob = match_add(game, bad);
    bob->drift = 0.003;
    match_run(game, 256);
    static score kept;
    kept = (score){.game = game};
    assert_ok(qn_system_add(game->world, &(qn_system_desc){.name = "judge",
                                                           .set = "play",
                                                           .query = "Stick",
                                                           .batch = judge,
                                                           .context = &kept,
                                                           .exclusive = true}));
    uint64_t missed = qn_peer_get_realtime(bob->link->peer).missed;
    match_run(game, 500);
    missed = qn_peer_get_realtime(bob->link->peer).missed - missed;
    assert_int_equal(kept.shots, 1000);
    assert_in_range(missed, 0, 5);
    assert_in_range(kept.hits, 1000 - 2 * missed, 1000);
    assert_int_equal(kept.hits_in_the_present, 0);
    assert_exactly(match_x(ann, runner), 8 * shown(ann));
}

static qn_status write_in_the_past(void *context) {
    match *game = context;
    const contestant *who = &game->contestants[0];
    qn_server *server = game->net.server;
    assert_int_equal(rig_count(game->world, "Count Place.x == 5"), 1);
    assert_int_equal(rig_count(game->world, "Count Place.x < 1000000"), 1);
    assert_int_equal(rig_count(game->world, "Purse Place.x == 9"), 1);
    assert_exactly(qn_get(game->world, who->walker, Place)->x, 77);
    qn_get_mut(game->world, runner, Place)->y = 3;
    assert_refused(&game->net.home, qn_server_capture(server), QN_ERROR_STATE, "in the past");
    assert_refused(&game->net.home, qn_server_as_seen(server, NULL, look, NULL), QN_ERROR_STATE,
                   "from the past");
    return QN_ERROR_LIMIT;
}

static void the_past_hides_the_unborn_spares_the_predicted_and_keeps_writes(void **state) {
    match *game = *state;
    match_serve(game, &(qn_server_desc){.filter = "!Purse"});
    game->before_capture = run_evenly;
    qn_entity rested = qn_spawn(game->world, QN(Place, {5, 0}), QN(Count));
    contestant *who = watch_runner(game, slow, BEATS_A_TICK);
    qn_entity young = qn_spawn(game->world, QN(Place, {6, 0}), QN(Count));
    match_run(game, 2);
    qn_entity uncaptured = qn_spawn(game->world, QN(Place, {7, 0}), QN(Count));
    qn_spawn(game->world, QN(Place, {9, 0}), QN(Purse));
    assert_ok(qn_set(game->world, rested, Place, {8, 0}));
    assert_ok(qn_set(game->world, who->walker, Place, {77, 0}));
    assert_status(qn_server_as_seen(game->net.server, who->link->peer, write_in_the_past, game),
                  QN_ERROR_LIMIT);
    assert_exactly(qn_get(game->world, rested, Place)->x, 8);
    assert_exactly(qn_get(game->world, young, Place)->x, 6);
    assert_exactly(qn_get(game->world, uncaptured, Place)->x, 7);
    assert_exactly(qn_get(game->world, runner, Place)->x, 8 * (double)newest(who));
    assert_exactly(qn_get(game->world, runner, Place)->y, 3);
}

static qn_status do_nothing(void *context) {
    (void)context;
    return QN_OK;
}

static size_t count_changes(qn_query *query) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        count += it.count;
    }
    return count;
}

static void what_rests_is_neither_visited_nor_marked(void **state) {
    match *game = *state;
    game->before_capture = run_evenly;
    for (int i = 0; i < 500; i++) {
        qn_spawn(game->world, QN(Place, {1, 1}));
    }
    assert_ok(qn_set_resource(game->world, Place, {2, 2}));
    contestant *who = watch_runner(game, slow, BEATS_A_TICK);
    qn_query *changed = fixture_query(&game->net.home, ">Place");
    count_changes(changed);
    assert_ok(qn_server_as_seen(game->net.server, who->link->peer, do_nothing, NULL));
    assert_int_equal(game->net.server->realtime->recent.count, 1);
    assert_int_equal(count_changes(changed), 1);
}

static qn_status mirror_the_runner(void *context) {
    qn_world *world = context;
    Place *place = qn_get_mut(world, runner, Place);
    assert_true(isnan(place->x));
    place->x = -place->x;
    assert_exactly(qn_get_resource(world, Place)->x, 2);
    return QN_OK;
}

static void no_nan_outlasts_the_past_or_reaches_a_resource(void **state) {
    match *game = *state;
    assert_ok(qn_set_resource(game->world, Place, {1, 1}));
    contestant *who = watch_runner(game, slow, BEATS_A_TICK);
    runner = qn_spawn(game->world, QN(Place, {6, 0}));
    assert_ok(qn_set_resource(game->world, Place, {2, 2}));
    assert_ok(qn_server_as_seen(game->net.server, who->link->peer, mirror_the_runner, game->world));
    assert_exactly(qn_get(game->world, runner, Place)->x, 6);
}

static void shove_between_looks(qn_iter *it, void *context) {
    match *game = context;
    assert_int_equal(look_as(game, game->contestants, 0).found, 2);
    qn_get_mut(it->world, runner, Place)->x = 50;
    assert_exactly(look_as(game, game->contestants, 0).x, 0);
    assert_exactly(qn_get(it->world, runner, Place)->x, 50);
}

static void a_write_between_two_looks_of_one_system_is_taken_back_too(void **state) {
    match *game = *state;
    assert_ok(qn_space_create(game->world, &(qn_space_desc){.component = QN_ID(Place)}));
    watch_runner(game, slow, BEATS_A_TICK);
    assert_ok(qn_system_add(game->world, &(qn_system_desc){.name = "shove",
                                                           .run = shove_between_looks,
                                                           .context = game,
                                                           .exclusive = true}));
    assert_ok(qn_step(game->world, 0));
    assert_exactly(qn_get(game->world, runner, Place)->x, 50);
}

static double claim;

static void lie(match *game, contestant *who) {
    (void)game;
    who->client->delay.shown = (double)newest(who) + claim;
}

static double ticks_back(match *game, const contestant *who) {
    return (double)newest(who) - look_as(game, who, 0).x / 8;
}

static void a_lying_client_cannot_stretch_the_window_or_turn_back(void **state) {
    match *game = *state;
    assert_ok(qn_space_create(game->world, &(qn_space_desc){.component = QN_ID(Place)}));
    game->desc.max_lag = 20 * MATCH_STEP;
    game->before_capture = run_evenly;
    contestant *who = watch_runner(game, slow, BEATS_A_TICK);
    double honest = ticks_back(game, who);
    assert_in_range(honest, 12, 14);
    game->before_frame = lie;
    claim = -100;
    double seen = (double)newest(who) - honest;
    for (int tick = 0; tick < 100; tick++) {
        match_run(game, 1);
        double now_seen = (double)newest(who) - ticks_back(game, who);
        assert_true(now_seen >= seen);
        seen = now_seen;
    }
    assert_exactly(ticks_back(game, who), 20);
    claim = 1000;
    match_run(game, 32);
    assert_true(ticks_back(game, who) >= 0 && ticks_back(game, who) <= 20);

    // What is kept for it does not grow either.
    size_t bytes = game->net.home.allocator.live_bytes;
    match_run(game, 1000);
    assert_in_range(game->net.home.allocator.live_bytes, 0, bytes + 4096);
}

QN_COMPONENT(Extra, (int32_t, n));

static void after_a_change_of_schema_the_past_begins_anew(void **state) {
    match *game = *state;
    assert_ok(qn_space_create(game->world, &(qn_space_desc){.component = QN_ID(Place)}));
    game->before_capture = run_evenly;
    contestant *who = watch_runner(game, slow, BEATS_A_TICK);
    assert_ok(QN_REGISTER(who->world, Extra));
    assert_ok(QN_REGISTER(game->world, Extra));
    assert_exactly(ticks_back(game, who), 0);
    match_run(game, 3);
    assert_exactly(ticks_back(game, who), 2);
    match_run(game, 128);
    assert_in_range(ticks_back(game, who), 12, 14);
    assert_exactly(match_x(who, runner), 8 * shown(who));
}

static void look_from_a_system(qn_iter *it, void *context) {
    (void)it;
    match *game = context;
    sighting seen = {.game = game, .x = -1};
    assert_status(qn_server_as_seen(game->net.server, game->net.players[0].peer, look, &seen),
                  QN_ERROR_STATE);
    assert_exactly(seen.x, -1);
}

static void looking_back_is_refused_in_a_shared_system_and_undone_without_memory(void **state) {
    match *game = *state;
    assert_ok(qn_space_create(game->world, &(qn_space_desc){.component = QN_ID(Place)}));
    game->before_capture = run_evenly;
    contestant *who = watch_runner(game, slow, BEATS_A_TICK);
    for (int i = 0; i < 100; i++) {
        qn_spawn(game->world, QN(Place, {1, 1}));
    }
    size_t nth = 0;
    for (qn_status status = QN_ERROR_MEMORY; status != QN_OK;) {
        assert_status(status, QN_ERROR_MEMORY);
        allocator_fail(&game->net.home.allocator, ++nth, FAIL_FROM_THEN_ON);
        status =
            qn_server_as_seen(game->net.server, who->link->peer, look, &(sighting){.game = game});
        allocator_recover(&game->net.home.allocator);
        assert_int_equal(rig_count(game->world, "Place.y == 1"), 100);
        assert_exactly(qn_get(game->world, runner, Place)->x, 8 * (double)newest(who));
    }
    assert_true(nth > 2);
    assert_reported(&game->net.home, QN_ERROR_MEMORY, "");

    assert_ok(qn_system_add(
        game->world,
        &(qn_system_desc){.name = "look", .run = look_from_a_system, .context = game}));
    (void)qn_step(game->world, 0);
    assert_reported(&game->net.home, QN_ERROR_STATE, "a system that is not exclusive");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MATCH_TEST(a_runner_is_exactly_where_it_was_at_the_time_on_show),
        MATCH_TEST(the_delay_follows_the_link_and_keeps_what_was_asked_for),
        MATCH_TEST(after_a_rest_a_move_takes_its_own_tick_alone),
        MATCH_TEST(a_move_starts_on_time_although_the_updates_around_it_are_lost),
        MATCH_TEST(a_step_there_and_back_leaves_nothing_half_way),
        MATCH_TEST(teleports_jump_and_turns_go_the_short_way),
        MATCH_TEST(spawns_and_despawns_come_at_the_time_on_show),
        MATCH_TEST(links_and_references_wait_for_a_delayed_spawn),
        MATCH_TEST(a_message_is_held_until_what_it_names_is_on_show),
        MATCH_TEST(a_client_that_draws_no_frames_piles_nothing_up),
        MATCH_TEST(a_spectator_learns_the_types_and_the_step),
        MATCH_TEST(the_server_finds_the_runner_exactly_where_each_player_aimed),
        MATCH_TEST(the_past_hides_the_unborn_spares_the_predicted_and_keeps_writes),
        MATCH_TEST(what_rests_is_neither_visited_nor_marked),
        MATCH_TEST(no_nan_outlasts_the_past_or_reaches_a_resource),
        MATCH_TEST(a_write_between_two_looks_of_one_system_is_taken_back_too),
        MATCH_TEST(a_lying_client_cannot_stretch_the_window_or_turn_back),
        MATCH_TEST(after_a_change_of_schema_the_past_begins_anew),
        MATCH_TEST(looking_back_is_refused_in_a_shared_system_and_undone_without_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
