// Declared prediction: inputs on their way to the server, and the clocks that time them.
#include "match.h"

#include "net/client/realtime/state.h"

#include <math.h>

static const qn_lossy_desc slow = {.delay = 4 * MATCH_STEP};

static qn_realtime_stats at_client(const contestant *who) {
    return qn_client_get_realtime(who->client);
}

static qn_realtime_stats at_peer(const contestant *who) {
    return qn_peer_get_realtime(who->link->peer);
}

static float server_x(const match *game, const contestant *who) {
    return qn_get(game->world, who->walker, Place)->x;
}

// No two frames in a row push alike, so an input that is used in the wrong tick shows.
static void fidget(match *game, contestant *who) {
    (void)game;
    who->stick.push = (int8_t)((who->stick.push + 8 + 5) % 17 - 8);
}

typedef struct conditions {
    qn_lossy_desc weather;
    double drift;
    int frame_beats;
    uint64_t most_missed; // of 1,500
    int most_lead;        // in ticks
} conditions;

static void play_under(match *game, conditions given) {
    contestant *who = match_add(game, given.weather);
    who->drift = given.drift;
    who->frame_beats = given.frame_beats;
    game->before_frame = fidget;
    match_run(game, 256);
    qn_realtime_stats first = at_peer(who);
    uint64_t replays = at_client(who).replays;
    for (int tick = 0; tick < 1500; tick++) {
        match_run(game, 1);
        assert_in_range(at_client(who).tick, at_peer(who).tick,
                        at_peer(who).tick + (uint64_t)given.most_lead);
    }
    qn_realtime_stats last = at_peer(who);
    uint64_t missed = last.missed - first.missed;
    uint64_t unlike = 0;
    for (uint64_t tick = first.tick + 1; tick <= last.tick; tick++) {
        unlike += game->diary.push[tick] != who->diary.push[tick];
        if (missed == 0) {
            assert_exactly(who->diary.x[tick], game->diary.x[tick]);
        }
    }
    assert_int_equal(last.tick - first.tick, 1500);
    assert_in_range(missed, 0, given.most_missed);
    assert_in_range(unlike, 0, missed);
    assert_in_range(at_client(who).replays - replays, 0, missed);
}

static void each_input_is_used_in_its_tick_whatever_the_link_and_the_clock(void **state) {
    match *game = *state;
    const qn_lossy_desc bad = {.delay = 0.08, .jitter = 0.04, .loss = 0.1, .repeats = 0.05};
    const conditions all[] = {
        {.frame_beats = 16, .most_lead = 2},
        {.weather = slow, .frame_beats = 7, .most_lead = 7},
        {.weather = slow, .frame_beats = 50, .most_lead = 10},
        {.weather = slow, .drift = 0.01, .frame_beats = 7, .most_lead = 8},
        {.weather = slow, .drift = -0.01, .frame_beats = 7, .most_lead = 8},
        {.weather = {.delay = 0.25}, .frame_beats = 16, .most_lead = 19},
        {.weather = {.loss = 0.3}, .frame_beats = 16, .most_missed = 15, .most_lead = 8},
        {.weather = bad, .drift = 0.002, .frame_beats = 7, .most_missed = 5, .most_lead = 13},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        play_under(game, all[i]);
        match_close(game);
        match_open(game);
    }
}

static void the_lead_follows_the_link_up_and_down(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    game->before_frame = fidget;
    match_run(game, 128);
    assert_int_equal(at_peer(who).buffered, 1);
    const double delays[] = {12, 4, 40, 2};
    for (size_t i = 0; i < COUNT_OF(delays); i++) {
        rig_weather(who->link, (qn_lossy_desc){.delay = delays[i] * MATCH_STEP});
        match_run(game, 400);
        uint64_t missed = at_peer(who).missed;
        match_run(game, 64);
        assert_int_equal(at_peer(who).missed, missed);
        assert_in_range(at_peer(who).buffered, 1, 2);
        assert_in_range(at_client(who).lead / MATCH_STEP, 2 * delays[i] + 1, 2 * delays[i] + 3);
    }
}

static void a_press_between_two_ticks_counts_once(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    who->frame_beats = 1;
    for (int press = 1; press <= BEATS_A_TICK; press++) {
        who->stick.fire = true;
        match_beat(game);
        who->stick.fire = false;
        match_run(game, 12);
        assert_int_equal(qn_get(game->world, who->walker, Walker)->shots, press);
    }
}

static void a_missing_input_is_the_last_for_a_quarter_of_a_second(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    who->stick.push = 1;
    match_run(game, 20);
    uint64_t last = at_client(who).tick;
    who->frame_beats = 0;
    match_run(game, 64);
    assert_exactly(server_x(game, who), who->diary.x[last] + 16);
    assert_int_equal(at_peer(who).missed, at_peer(who).tick - last);

    // Waking up, the client skips what is past, and comes to the same result as the server.
    who->frame_beats = BEATS_A_TICK;
    match_run(game, 32);
    uint64_t missed = at_peer(who).missed;
    who->stick.push = 0;
    match_run(game, 32);
    assert_int_equal(at_peer(who).missed, missed);
    assert_exactly(match_x(who, who->walker), server_x(game, who));
}

static void a_client_with_a_fast_clock_moves_no_faster(void **state) {
    match *game = *state;
    contestant *who = match_add(game, slow);
    who->drift = 4;
    who->frame_beats = 2;
    who->stick.push = 1;
    match_run(game, 64);
    float start = server_x(game, who);
    int runs = game->diary.runs;
    match_run(game, 256);
    assert_int_equal(game->diary.runs - runs, 256);
    assert_in_range(server_x(game, who) - start, 128, 256);
}

// Writes the next datagram's inputs by hand, as a changed client could.
static void forge(contestant *who, uint64_t first, uint64_t last, const uint64_t cells[5]) {
    net_client_realtime *realtime = who->client->realtime;
    for (uint64_t tick = first; tick <= last; tick++) {
        memcpy(qn_net_inputs_place(&realtime->inputs, tick), cells, 5 * sizeof *cells);
    }
    realtime->timing.first_to_send = first;
    realtime->timing.tick = last;
    realtime->timing.is_fresh = true;
    who->is_minimised = true;
}

static void a_flood_of_inputs_waits_its_turn_and_cannot_be_rewritten(void **state) {
    match *game = *state;
    contestant *who = match_join(game, (qn_lossy_desc){0});
    uint64_t first = at_client(who).tick + 10;
    forge(who, first, first + 49, (uint64_t[5]){1});
    match_run(game, 2);
    forge(who, first, first + 49, (uint64_t[5]){100});
    match_run(game, 2);
    forge(who, first + 400, first + 449, (uint64_t[5]){100});
    match_run(game, (int)(first + 19 - at_peer(who).tick));
    assert_exactly(server_x(game, who), 20);
    assert_int_equal(at_peer(who).buffered, 30);
    who->frame_beats = 0;
    match_run(game, 500);
    assert_exactly(server_x(game, who), 50 + 16);
}

static void an_input_reaches_only_what_its_peer_owns(void **state) {
    match *game = *state;
    contestant *ann = match_add(game, slow);
    contestant *bob = match_join(game, slow);
    qn_entity stray = qn_spawn(game->world, QN(Stick, {.push = 7}));
    qn_entity turret = qn_spawn(game->world, QN(Stick));
    assert_ok(qn_link(game->world, turret, ChildOf, ann->walker));
    match_run(game, 16);
    qn_entity copy = match_copy(ann, bob->walker);
    assert_false(qn_has(ann->world, copy, Stick) || qn_has(ann->world, copy, NetPredicted));
    assert_ok(qn_add(ann->world, copy, Stick));
    assert_ok(qn_set(ann->world, copy, NetPredicted, {.key = 1}));
    ann->stick.push = 3;
    match_run(game, 32);
    assert_true(server_x(game, ann) > 0);
    assert_exactly(server_x(game, bob), 0);
    assert_int_equal(qn_get(game->world, stray, Stick)->push, 7);
    assert_int_equal(qn_get(game->world, turret, Stick)->push, 3);
    assert_ptr_equal(qn_server_owner(game->net.server, turret), ann->link->peer);
    assert_null(qn_server_owner(game->net.server, stray));

    // Taken away, a walker stops at once, and its old owner sees it as any other.
    assert_ok(qn_server_set_owner(game->net.server, ann->walker, NULL));
    float stood = server_x(game, ann);
    match_run(game, 32);
    assert_exactly(server_x(game, ann), stood);
    assert_exactly(match_x(ann, ann->walker), stood);
    assert_false(qn_has(ann->world, match_copy(ann, ann->walker), NetPredicted));

    assert_ok(qn_server_set_owner(game->net.server, ann->walker, bob->link->peer));
    bob->stick.push = -1;
    match_run(game, 32);
    assert_true(match_x(bob, ann->walker) < server_x(game, ann) && server_x(game, ann) < stood);
}

static void an_input_has_only_finite_floats_and_entities_in_view(void **state) {
    match *game = *state;
    qn_entity open = qn_spawn(game->world, QN(Count));
    qn_entity secret = qn_spawn(game->world, QN(Count));
    match_serve(game, &(qn_server_desc){.naming = QN_NAMING_HANDLES});
    assert_ok(qn_server_set_group(game->net.server, secret, 5));
    contestant *who = match_join(game, (qn_lossy_desc){0});
    who->stick = (Stick){.turn = 0.5f, .at = match_copy(who, open)};
    match_run(game, 8);
    assert_int_equal(qn_get(game->world, who->walker, Stick)->at, open);
    assert_exactly(qn_get(game->world, who->walker, Stick)->turn, 0.5);

    const uint64_t not_a_number = 0x7fc00000;
    uint64_t first = at_client(who).tick + 1;
    forge(who, first, first + 20, (uint64_t[5]){2, 0, not_a_number, secret});
    match_run(game, 8);
    assert_int_equal(qn_get(game->world, who->walker, Stick)->push, 2);
    assert_int_equal(qn_get(game->world, who->walker, Stick)->at, 0);
    assert_exactly(qn_get(game->world, who->walker, Stick)->turn, 0);

    forge(who, first + 21, first + 21, (uint64_t[5]){128});
    qn_datagrams sent;
    assert_ok(qn_client_write(who->client, match_clock(game, who) + MATCH_STEP, &sent));
    assert_refused(&game->net.home, qn_peer_read(who->link->peer, game->net.now, sent.items[0]),
                   QN_ERROR_INVALID, "an input does not suit its type");
}

static void inputs_get_past_a_stream_of_messages(void **state) {
    match *game = *state;
    match_serve(game, &(qn_server_desc){.messages = NAMES("Notes")});
    contestant *who = match_join(game, slow);
    game->before_frame = fidget;
    char text[500] = {0};
    memset(text, 'a', sizeof text - 1);
    for (int tick = 0; tick < 128; tick++) {
        text[sizeof text - 1 - (size_t)tick] = '\0';
        for (int i = 0; i < 3; i++) {
            assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE, QN(Notes, {.text = text})));
        }
        match_run(game, 1);
        for (qn_value message; qn_peer_receive(who->link->peer, &message);) {
        }
    }
    assert_int_equal(at_peer(who).missed, 0);
}

static void a_paused_server_holds_its_clients_back(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    game->is_paused = true;
    match_run(game, 640);
    assert_in_range(at_client(who).tick - at_peer(who).tick, 1, 64);
    game->is_paused = false;
    game->before_frame = fidget;
    match_run(game, 400);
    assert_in_range(at_peer(who).buffered, 1, 2);
    assert_exactly(who->diary.x[at_peer(who).tick], server_x(game, who));
}

static void without_word_a_client_predicts_only_so_far(void **state) {
    match *game = *state;
    contestant *who = match_join(game, slow);
    rig_weather(who->link, (qn_lossy_desc){.loss = 1});
    match_run(game, 400);
    assert_exactly(at_client(who).lead, QN_MAX_PREDICTED_TICKS * MATCH_STEP);
    rig_weather(who->link, slow);
    game->before_frame = fidget;
    match_run(game, 256);
    assert_exactly(who->diary.x[at_peer(who).tick], server_x(game, who));
}

static void a_wrong_declaration_is_refused_and_can_be_made_again(void **state) {
    match *game = *state;
    fixture *home = &game->net.home;
    rig_serve(&game->net,
              &(qn_server_desc){.components = NAMES("Place", "Facing", "Count", "Notes")});
    qn_server *server = game->net.server;
    assert_ok(qn_system_set_add(game->world, &(qn_system_set_desc){.name = "each", .fixed = 1}));
    const struct {
        qn_realtime_desc desc;
        const char *message;
    } wrong[] = {
        {{.input = "Stick", .step = 1}, "both an input and a set"},
        {{.input = "Stik", .set = "play", .step = 1}, "did you mean 'Stick'"},
        {{.input = "Notes", .set = "play", .step = 1}, "Notes cannot be an input"},
        {{.input = "Networked", .set = "play", .step = 1}, "Networked cannot be an input"},
        {{.input = "Stick", .set = "play"}, "needs a step"},
        {{.input = "Stick", .set = "each"}, "a schedule of its own"},
        {{.step = NAN}, "a step takes"},
        {{.step = 1, .max_lag = 3}, "at most 2 seconds"},
        {{.interpolated = {{.component = "Place"}}}, "a server needs a step"},
        {{.step = 1, .interpolated = {{.component = "Place"}, {.component = "Place"}}},
         "Place twice"},
        {{.step = 1, .interpolated = {{"Place", .teleport = -1}}}, "must not be negative"},
        {{.step = 1, .interpolated = {{"Place", .angles = "x z"}}}, "no field 'z'"},
        {{.step = 1, .interpolated = {{"Facing", .angles = "mode"}}}, "no field 'mode'"},
        {{.step = 1, .interpolated = {{"Place", .rotations = "x y"}}}, "four floats in a row"},
        {{.step = 1, .interpolated = {{.component = "Count"}}}, "from 1 to 16 replicated floats"},
        {{.step = 1, .interpolated = {{.component = "Notes"}}}, "a string or a list"},
        {{.step = 1, .interpolated = {{.component = "Position"}}}, "that the server replicates"},
    };
    assert_refused(home, qn_server_simulate(server), QN_ERROR_STATE, "declared no input");
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        qn_status status = qn_server_declare(server, &wrong[i].desc);
        assert_int_not_equal(status, QN_OK);
        assert_reported(home, status, wrong[i].message);
    }
    assert_ok(qn_server_declare(server, &game->desc));
    assert_refused(home, qn_server_declare(server, &game->desc), QN_ERROR_STATE, "already");
    assert_ok(qn_server_simulate(server));
}

static qn_status advance(match *game, contestant *who, qn_value input) {
    who->is_minimised = true;
    match_run(game, 32);
    return qn_client_advance(who->client, match_clock(game, who), input);
}

static void ends_that_declare_otherwise_are_told_so(void **state) {
    match *game = *state;
    match_serve(game, NULL);
    game->desc.step = 0.5;
    contestant *ann = match_add(game, slow);
    assert_refused(&ann->link->away, advance(game, ann, QN(Stick)), QN_ERROR_CONFLICT,
                   "a step is 0.015625 seconds there and 0.5 here");
    assert_refused(&ann->link->away, advance(game, ann, QN(Count)), QN_ERROR_INVALID,
                   "the input must be a Stick");
    assert_refused(&ann->link->away, qn_client_rewind(ann->client, &(qn_rewind){0}), QN_ERROR_STATE,
                   "rewinds by itself");
    game->desc.step = MATCH_STEP;
    game->desc.input = "Count";
    contestant *bob = match_add(game, slow);
    assert_refused(&bob->link->away, advance(game, bob, QN(Count)), QN_ERROR_CONFLICT,
                   "the server has not declared Count as its input");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MATCH_TEST(each_input_is_used_in_its_tick_whatever_the_link_and_the_clock),
        MATCH_TEST(the_lead_follows_the_link_up_and_down),
        MATCH_TEST(a_press_between_two_ticks_counts_once),
        MATCH_TEST(a_missing_input_is_the_last_for_a_quarter_of_a_second),
        MATCH_TEST(a_client_with_a_fast_clock_moves_no_faster),
        MATCH_TEST(a_flood_of_inputs_waits_its_turn_and_cannot_be_rewritten),
        MATCH_TEST(an_input_reaches_only_what_its_peer_owns),
        MATCH_TEST(an_input_has_only_finite_floats_and_entities_in_view),
        MATCH_TEST(inputs_get_past_a_stream_of_messages),
        MATCH_TEST(a_paused_server_holds_its_clients_back),
        MATCH_TEST(without_word_a_client_predicts_only_so_far),
        MATCH_TEST(a_wrong_declaration_is_refused_and_can_be_made_again),
        MATCH_TEST(ends_that_declare_otherwise_are_told_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
