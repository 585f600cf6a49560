#include "rig.h"

#include <math.h>
#include <string.h>

enum {
    INPUTS = 240
};

// A walker, whose Count each input moves. Every tenth input fires a bullet, which is a Position.
typedef struct game {
    rig *net;
    player *who;
    qn_entity walker;
    uint32_t applied;      // by the server
    int32_t at_tick[2048]; // the walker, at the server
    uint32_t input_at_tick[2048];
    int mispredictions;
} game;

static void predict(const game *g, uint32_t input) {
    qn_world *away = g->who->away.world;
    qn_get_mut(away, rig_copy(g->who, g->walker), Count)->n += (int32_t)input;
    if (input % 10 == 0) {
        qn_entity bullet = qn_spawn(away, QN(Position, {(float)input, 0, 0}));
        assert_int_not_equal(qn_client_offer(g->who->client, input, bullet, true), 0);
    }
}

// The server knows better now and then: it pushes the walker back, and refuses a bullet.
static void serve(game *g) {
    rig *net = g->net;
    for (qn_value message; qn_peer_receive(g->who->peer, &message);) {
        uint32_t input = g->applied = ((const Input *)message.data)->number;
        qn_get_mut(net->world, g->walker, Count)->n += input % 50 == 7 ? -1000 : (int32_t)input;
        if (input % 10 == 0 && input % 30 != 0) {
            qn_entity bullet = qn_spawn(net->world, QN(Position, {(float)input, 0, 0}));
            qn_server_set_owner(net->server, bullet, g->who->peer);
            qn_server_set_key(net->server, bullet, input);
        }
        qn_peer_set_input(g->who->peer, input);
    }
    uint64_t tick = qn_peer_get_stats(g->who->peer).tick + 1;
    g->at_tick[tick] = qn_get(net->world, g->walker, Count)->n;
    g->input_at_tick[tick] = g->applied;
}

static void rewind_and_replay(game *g, uint32_t newest) {
    int32_t guessed = COPY(g->who, g->walker, Count)->n;
    qn_rewind rewind;
    assert_ok(qn_client_rewind(g->who->client, &rewind));
    assert_int_equal(COPY(g->who, g->walker, Count)->n, g->at_tick[rewind.tick]);
    assert_int_equal(rewind.input, g->input_at_tick[rewind.tick]);
    for (uint32_t input = (uint32_t)rewind.input + 1; input <= newest; input++) {
        predict(g, input);
    }
    g->mispredictions += COPY(g->who, g->walker, Count)->n != guessed;
}

static void check_bullets_appear_once(qn_world *world) {
    bool seen[INPUTS + 1] = {false};
    qn_query *query = qn_query_create(world, &(qn_query_desc){.text = "Position"});
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            long input = lroundf(qn_read(&it, Position)[i].x);
            assert_false(seen[input]);
            seen[input] = true;
        }
    }
    qn_query_destroy(query);
}

static void rewinding_and_replaying_ends_at_the_server_s_state(void **state) {
    rig *net = *state;
    static game g;
    g = (game){.net = net, .walker = qn_spawn(net->world, QN(Count, {0}))};
    rig_serve(net, &(qn_server_desc){.messages = NAMES("Input")});
    g.who = rig_add(net, NULL, &(qn_client_desc){.predicted = "Count", .history = 1});
    qn_server_set_owner(net->server, g.walker, g.who->peer);
    rig_await(net, g.who);
    rig_weather(g.who,
                (qn_lossy_desc){.loss = 0.25, .repeats = 0.1, .delay = 0.05, .jitter = 0.08});
    for (uint32_t tick = 1; tick <= INPUTS + 120; tick++) {
        if (tick <= INPUTS) {
            qn_client_send(g.who->client, QN_SEND_RELIABLE, QN(Input, {tick, 0, 0}));
            predict(&g, tick);
        }
        int32_t guessed = COPY(g.who, g.walker, Count)->n;
        serve(&g);
        rig_run(net, 1);
        assert_int_equal(COPY(g.who, g.walker, Count)->n, guessed);
        check_bullets_appear_once(g.who->away.world);
        rewind_and_replay(&g, tick < INPUTS ? tick : INPUTS);
        check_bullets_appear_once(g.who->away.world);
    }
    assert_int_equal(g.applied, INPUTS);
    assert_in_range(g.mispredictions, 3, 5);
    assert_int_equal(COPY(g.who, g.walker, Count)->n, qn_get(net->world, g.walker, Count)->n);
    assert_int_equal(rig_count(g.who->away.world, "Position"), INPUTS / 10 - INPUTS / 30);
}

static void write_two(rig *net, const player *who, datagram *held) {
    qn_datagrams datagrams;
    assert_ok(qn_server_capture(net->server));
    assert_ok(qn_peer_write(who->peer, net->now += RIG_TICK, &datagrams));
    assert_int_equal(datagrams.count, 2);
    for (size_t i = 0; i < 2; i++) {
        held[i].length = datagrams.items[i].length;
        memcpy(held[i].bytes, datagrams.items[i].data, held[i].length);
    }
}

static void a_rewind_never_mixes_two_ticks_of_owned_entities(void **state) {
    rig *net = *state;
    qn_entity owned[300];
    qn_spawn_many(net->world, COUNT_OF(owned), owned, QN(Count));
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, &(qn_client_desc){.predicted = "Count"});
    for (size_t i = 0; i < COUNT_OF(owned); i++) {
        qn_server_set_owner(net->server, owned[i], who->peer);
    }
    rig_await(net, who);
    rig_run(net, 30);
    datagram held[2][2];
    for (int input = 1; input <= 2; input++) {
        for (size_t i = 0; i < COUNT_OF(owned); i++) {
            qn_set(net->world, owned[i], Count, {input << 28});
        }
        qn_peer_set_input(who->peer, (uint64_t)input);
        write_two(net, who, held[input - 1]);
    }
    const datagram *order[] = {&held[1][0], &held[0][0], &held[0][1], &held[1][1]};
    qn_rewind rewind;
    for (size_t step = 0; step < COUNT_OF(order); step++) {
        rig_read_down(net, who, *order[step]);
        assert_ok(qn_client_rewind(who->client, &rewind));
        for (size_t i = 0; i < COUNT_OF(owned); i++) {
            assert_int_equal(COPY(who, owned[i], Count)->n, rewind.input << 28);
        }
    }
    assert_int_equal(rewind.input, 2);
}

static void a_rewind_undoes_a_predicted_despawn(void **state) {
    rig *net = *state;
    qn_entity walker = qn_spawn(net->world, QN(Count, {7}));
    qn_entity hand = qn_spawn(net->world);
    qn_entity sword = qn_spawn(net->world, QN(Purse, {1}));
    qn_entity foe = qn_spawn(net->world, QN(Target, {walker, sword}));
    qn_entity unwanted = qn_spawn(net->world, QN(Target, {walker, 0}));
    qn_link(net->world, hand, ChildOf, walker);
    qn_link(net->world, sword, ChildOf, hand);
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, &(qn_client_desc){.predicted = "Count"});
    rig_await(net, who);
    qn_world *away = who->away.world;
    assert_ok(qn_despawn(away, rig_copy(who, unwanted)));

    // The first despawn comes before any rewind.
    for (uint64_t coins = 2; coins < 5; coins++) {
        assert_ok(qn_despawn(away, rig_copy(who, walker)));
        qn_set(net->world, sword, Purse, {coins});
        rig_run(net, 2);
        assert_int_equal(rig_count(away, "Entity"), 1);
        assert_ok(qn_client_rewind(who->client, &(qn_rewind){0}));
        assert_int_equal(rig_count(away, "Entity"), 4);
        assert_int_equal(COPY(who, walker, Count)->n, 7);
        assert_int_equal(COPY(who, sword, Purse)->coins, coins);
        assert_int_equal(qn_target(away, rig_copy(who, hand), ChildOf), rig_copy(who, walker));
        assert_int_equal(qn_target(away, rig_copy(who, sword), ChildOf), rig_copy(who, hand));
        assert_int_equal(COPY(who, foe, Target)->who, rig_copy(who, walker));
        assert_int_equal(COPY(who, foe, Target)->other, rig_copy(who, sword));
    }

    // Once the server agrees it stays dead, and what takes its place is not taken for predicted.
    assert_ok(qn_despawn(away, rig_copy(who, walker)));
    assert_ok(qn_despawn(net->world, walker));
    rig_run(net, 2);
    qn_entity later[3];
    qn_spawn_many(net->world, COUNT_OF(later), later, QN(Position));
    rig_run(net, 2);
    for (size_t i = 0; i < COUNT_OF(later); i++) {
        assert_ok(qn_despawn(away, rig_copy(who, later[i])));
    }
    assert_ok(qn_client_rewind(who->client, &(qn_rewind){0}));
    assert_int_equal(rig_count(away, "Entity"), 1);
}

static void a_door_that_both_ends_loaded_is_adopted(void **state) {
    rig *net = *state;
    qn_entity door = qn_spawn(net->world, QN(Count, {5}));
    rig_serve(net, &(qn_server_desc){.components = NAMES("Count", "Position")});
    qn_server_set_key(net->server, door, 77);
    const player *who = rig_add(net, NULL, NULL);
    qn_world *away = who->away.world;
    qn_entity own = qn_spawn(away, QN(Count, {0}), QN(Position), QN(Purse, {1}));
    assert_int_equal(qn_client_offer(who->client, 77, own, false), own);
    rig_await(net, who);
    assert_int_equal(rig_copy(who, door), own);
    assert_true(qn_get(away, own, Count)->n == 5 && qn_has(away, own, Purse) &&
                !qn_has(away, own, Position));
    assert_int_equal(qn_client_offer(who->client, 77, qn_spawn(away), false), own);
    assert_int_equal(rig_count(away, "Entity"), 1);
}

static void only_the_owner_is_told_a_key(void **state) {
    rig *net = *state;
    const player *shooter = rig_join(net);
    const player *other = rig_join(net);
    qn_entity guesses[2];
    for (int i = 0; i < 2; i++) {
        guesses[i] =
            qn_client_offer(net->players[i].client, 1, qn_spawn(net->players[i].away.world), true);
    }
    qn_entity bullet = qn_spawn(net->world);
    qn_server_set_owner(net->server, bullet, shooter->peer);
    qn_server_set_key(net->server, bullet, 1);
    rig_run(net, 1);
    assert_int_equal(rig_copy(shooter, bullet), guesses[0]);
    assert_int_not_equal(rig_copy(other, bullet), guesses[1]);
}

static void recent_values_bracket_a_tick(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {0}));
    player *who = rig_join(net);
    int32_t tick = 0;
    for (int i = 0; i < 80; i++) {
        tick = (int32_t)qn_peer_get_stats(who->peer).tick + 1;
        qn_set(net->world, a, Count, {tick * 10});
        rig_weather(who, (qn_lossy_desc){.loss = i == 77});
        rig_run(net, 1);
    }
    qn_entity copy = rig_copy(who, a);
    qn_bracket found;
    assert_true(qn_client_bracket(who->client, copy, Count, tick - 2.5, &found));
    assert_true(found.from_tick == (uint64_t)tick - 3 && found.to_tick == (uint64_t)tick - 1);
    assert_int_equal(((const Count *)found.from)->n, (tick - 3) * 10);
    assert_int_equal(((const Count *)found.to)->n, (tick - 1) * 10);
    assert_exactly(found.fraction, 0.25);
    assert_true(qn_client_bracket(who->client, copy, Count, tick + 9, &found));
    assert_true(found.from_tick == (uint64_t)tick && found.to_tick == (uint64_t)tick);
    assert_true(qn_client_bracket(who->client, copy, Count, 0, &found));
    assert_true(found.from_tick == (uint64_t)tick - 16 && found.to_tick == found.from_tick);
    assert_false(qn_client_bracket(who->client, copy, Position, tick, &found));
}

static void a_resource_is_bracketed_like_any_value(void **state) {
    rig *net = *state;
    assert_ok(qn_set_resource(net->world, Count, {10}));
    const player *who = rig_join(net);
    assert_ok(qn_set_resource(net->world, Count, {20}));
    rig_run(net, 1);
    const double tick = (double)qn_peer_get_stats(who->peer).tick;
    qn_bracket found;
    assert_true(qn_client_bracket(who->client, qn_resource_entity(who->away.world, Count), Count,
                                  tick - 0.5, &found));
    assert_int_equal(((const Count *)found.from)->n, 10);
    assert_int_equal(((const Count *)found.to)->n, 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(rewinding_and_replaying_ends_at_the_server_s_state),
        RIG_TEST(a_rewind_never_mixes_two_ticks_of_owned_entities),
        RIG_TEST(a_rewind_undoes_a_predicted_despawn),
        RIG_TEST(a_door_that_both_ends_loaded_is_adopted),
        RIG_TEST(only_the_owner_is_told_a_key),
        RIG_TEST(recent_values_bracket_a_tick),
        RIG_TEST(a_resource_is_bracketed_like_any_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
