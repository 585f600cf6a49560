// What clients know the server's entities by, and that it tells nothing of those that are hidden.
#include "rig.h"

#include "net/server/core/peer.h"
#include "support/random.h"

#include <quoin/space.h>

#include <stdlib.h>

enum {
    KNOWN = 60,
    MOST_HIDDEN = 200,
};

typedef enum hiding {
    BY_GROUP,
    BY_RULE,
    BY_FILTER,
    BY_DISTANCE,
    HIDINGS,
} hiding;

typedef struct story {
    rig net;
    player *spy;
    hiding how;
    random_source openly;
    random_source secretly;
    int secrets; // that there may be
    qn_entity known[KNOWN];
    qn_entity hidden[MOST_HIDDEN];
} story;

static qn_entity a_secret(story *s) {
    return s->secrets > 0 ? s->hidden[random_below(&s->secretly, s->secrets)] : 0;
}

static qn_entity spawn_hidden(story *s) {
    qn_world *world = s->net.world;
    switch (s->how) {
    case BY_GROUP:
        return qn_spawn(world, QN(Networked), QN(NetGroup, {1}));
    case BY_RULE:
        return qn_spawn(world, QN(Networked),
                        QN(NetVisibility, {.hidden = {&(uint64_t){7}, 1, 0}}));
    case BY_DISTANCE:
        return qn_spawn(world, QN(Networked), QN(Position, {200, 0, 0}), QN(NetOwner, {8}),
                        QN(NetSight, {(float)random_below(&s->secretly, 900)}));
    default:
        return qn_spawn(world);
    }
}

// Hidden entities come and go between the others, so that those get other slots and generations.
static void act_in_secret(story *s) {
    qn_world *world = s->net.world;
    for (int edits = random_below(&s->secretly, s->secrets / 20 + 1); edits > 0; edits--) {
        qn_entity *secret = &s->hidden[random_below(&s->secretly, s->secrets)];
        qn_entity known = s->known[random_below(&s->secretly, KNOWN)];
        int choice = random_below(&s->secretly, 5);
        if (!qn_alive(world, *secret)) {
            *secret = spawn_hidden(s);
        } else if (choice < 2) {
            assert_ok(qn_despawn(world, *secret));
        } else if (choice == 2 && qn_alive(world, known)) {
            assert_ok(qn_link(world, *secret, Likes, known, {1}));
            assert_ok(qn_link(world, known, Likes, *secret, {2}));
        } else {
            assert_ok(qn_set(world, *secret, Count, {random_below(&s->secretly, 1000)}));
            assert_ok(qn_toggle(world, *secret, Count, choice == 3));
        }
    }
}

static void act_openly(story *s, int tick) {
    qn_world *world = s->net.world;
    qn_entity *entity = &s->known[random_below(&s->openly, KNOWN)];
    qn_entity other = s->known[random_below(&s->openly, KNOWN)];
    int choice = random_below(&s->openly, 8);
    float x = (float)random_below(&s->openly, 800) / 8;
    if (!qn_alive(world, *entity)) {
        *entity = qn_spawn(world, QN(Networked), QN(Position));
    } else if (choice == 0) {
        assert_ok(qn_despawn(world, *entity));
    } else if (choice == 1 && qn_alive(world, other)) {
        assert_ok(qn_link(world, *entity, Likes, other, {tick}));
    } else if (choice == 2) {
        assert_ok(qn_set(world, *entity, Target, {other, a_secret(s)}));
    } else if (choice == 3) {
        qn_delivery delivery = tick % 2 == 0 ? QN_SEND_RELIABLE : QN_SEND_UNRELIABLE;
        assert_ok(qn_peer_send(s->spy->peer, delivery, QN(Input, {1, 0, *entity})));
    } else {
        assert_ok(qn_set(world, *entity, Position, {x, 0, 0}));
    }
}

static void begin(story *s, qn_naming naming) {
    qn_world *world = s->net.world;
    QN_REGISTER(world, NetGroup, NetVisibility, NetOwner, NetSight);
    assert_ok(qn_space_create(
        world, &(qn_space_desc){.component = QN_ID(Position), .fields = {"x", "y"}}));
    // Some are older than the server.
    for (int i = 0; i < KNOWN / 2; i++) {
        act_in_secret(s);
        s->known[i] = qn_spawn(world, QN(Networked), QN(Count, {i}));
    }
    rig_serve(&s->net, &(qn_server_desc){.filter = "Networked",
                                         .messages = NAMES("Input"),
                                         .space = s->how == BY_DISTANCE ? "Position" : NULL,
                                         .naming = naming});
    // The budget is short, so that the entities' turns count too.
    s->spy = rig_add(&s->net, &(qn_peer_desc){.bytes_per_second = 2000}, NULL);
    assert_ok(qn_peer_set_id(s->spy->peer, 7));
    assert_ok(qn_peer_set_id(qn_peer_create(s->net.server, NULL), 8));
    qn_spawn(world, QN(Position), QN(NetOwner, {7}), QN(NetSight, {80}));
    rig_weather(s->spy, (qn_lossy_desc){.loss = 0.2, .delay = 0.03, .jitter = 0.03});
}

// Gives a digest of every byte that the spy's peer wrote.
static uint64_t tell(uint64_t seed, hiding how, int secrets, qn_naming naming) {
    story *s = calloc(1, sizeof *s);
    assert_non_null(s);
    *s = (story){.how = how,
                 .openly.state = seed,
                 .secretly.state = seed + (uint64_t)secrets + 1,
                 .secrets = secrets};
    rig_open(&s->net);
    begin(s, naming);
    for (int tick = 0; tick < 240; tick++) {
        for (int edits = 0; edits < 12; edits++) {
            act_in_secret(s);
            act_openly(s, tick);
        }
        if (tick == 150) {
            assert_ok(qn_client_reconnect(s->spy->client));
        }
        rig_run(&s->net, 1);
    }
    uint64_t digest = s->spy->digest;
    assert_in_range(qn_client_get_stats(s->spy->client).entities, KNOWN / 3, 2 * KNOWN);
    rig_close(&s->net);
    free(s);
    return digest;
}

// QUOIN_SEEDS asks for a longer search.
static void the_bytes_are_the_same_however_many_are_hidden(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_SEEDS");
    uint64_t seeds = wanted != NULL ? strtoull(wanted, NULL, 10) : 1;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        for (hiding how = 0; how < HIDINGS; how++) {
            uint64_t without = tell(seed, how, 0, QN_NAMING_AUTO);
            if (tell(seed, how, 30, QN_NAMING_AUTO) != without ||
                tell(seed, how, MOST_HIDDEN, QN_NAMING_AUTO) != without) {
                fail_test("seed %d: what is hidden in way %d shows", (int)seed, (int)how);
            }
        }
    }
    assert_int_not_equal(tell(0, BY_GROUP, 30, QN_NAMING_HANDLES),
                         tell(0, BY_GROUP, 0, QN_NAMING_HANDLES));
}

static player *join_with_aliases(rig *net) {
    rig_serve(net, &(qn_server_desc){.messages = NAMES("Input"), .naming = QN_NAMING_ALIASES});
    return rig_join(net);
}

static void a_client_knows_an_alias_and_not_the_handle(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    const player *who = join_with_aliases(net);
    qn_entity alias = qn_client_remote(who->client, rig_copy(who, a));
    assert_int_equal(qn_peer_remote(who->peer, a), alias);
    assert_int_equal(qn_peer_entity(who->peer, alias), a);
    assert_int_equal(qn_client_entity(who->client, a), 0);
    assert_int_equal(qn_peer_entity(who->peer, a), 0);

    qn_entity b = qn_spawn(net->world);
    assert_int_equal(qn_peer_remote(who->peer, b), 0);
    assert_ok(qn_server_capture(net->server));
    assert_ok(qn_peer_send(who->peer, QN_SEND_UNRELIABLE, QN(Input, {.at = b})));
    assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {.at = rig_copy(who, a)})));
    rig_run(net, 1);
    qn_value message;
    assert_true(qn_client_receive(who->client, &message));
    assert_int_equal(qn_message_as(message, Input)->at, rig_copy(who, b));
    assert_true(qn_peer_receive(who->peer, &message));
    assert_int_equal(qn_message_as(message, Input)->at, a);
}

static void copies_outlast_the_first_secret_a_reconnection_and_a_new_schema(void **state) {
    rig *net = *state;
    qn_entity early = qn_spawn(net->world, QN(Count, {1}));
    const player *who = rig_join(net);
    assert_ok(qn_server_set_group(net->server, qn_spawn(net->world), 1));
    qn_entity late = qn_spawn(net->world, QN(Target, {early, 0}));
    rig_run(net, 2);
    assert_int_equal(qn_peer_remote(who->peer, early), early);
    assert_int_not_equal(qn_peer_remote(who->peer, late), late);
    qn_entity copies[] = {rig_copy(who, early), rig_copy(who, late)};
    assert_ok(qn_client_reconnect(who->client));
    rig_await(net, who);
    qn_type type = {.name = "Late"};
    qn_component_register(net->world, &(qn_component_desc){.type = &type});
    qn_component_register(who->away.world, &(qn_component_desc){.type = &type});
    rig_run(net, 10);
    assert_int_equal(rig_copy(who, early), copies[0]);
    assert_int_equal(rig_copy(who, late), copies[1]);
    assert_int_equal(COPY(who, late, Target)->who, copies[0]);
}

static void check_made_anew(rig *net, const player *who, qn_entity old_copy, qn_entity kept) {
    rig_run(net, 10);
    assert_false(qn_alive(who->away.world, old_copy));
    assert_int_equal(COPY(who, kept, Count)->n, 2);
    assert_int_equal(rig_count(who->away.world, "Count !IsResource"), 1);
    assert_int_equal(qn_get_resource(who->away.world, Count)->n, 5);
}

static void the_aliases_of_another_peer_or_series_are_not_confused(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    qn_set_resource(net->world, Count, {5});
    player *who = join_with_aliases(net);
    qn_entity copy = rig_copy(who, a);
    qn_despawn(net->world, a);
    qn_entity b = qn_spawn(net->world, QN(Count, {2}));
    qn_peer_destroy(who->peer);
    who->peer = qn_peer_create(net->server, NULL);
    assert_ok(qn_client_reconnect(who->client));
    check_made_anew(net, who, copy, b);

    who->peer->aliases.last = UINT32_C(1) << 31;
    check_made_anew(net, who, rig_copy(who, b), b);
    assert_in_range(qn_peer_remote(who->peer, b), 1, 2);
}

static void a_message_to_a_new_peer_cannot_use_the_last_ones_aliases(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    player *who = join_with_aliases(net);
    qn_entity copy = rig_copy(who, a);
    qn_despawn(net->world, a);
    qn_spawn(net->world, QN(Count, {2}));
    qn_peer_destroy(who->peer);
    who->peer = qn_peer_create(net->server, NULL);
    assert_ok(qn_client_reconnect(who->client));
    rig_run(net, 2);
    assert_int_equal(qn_client_get_stats(who->client).state, QN_NET_JOINING);
    assert_ok(qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {.at = copy})));
    rig_run(net, 3);
    qn_value message;
    assert_true(qn_peer_receive(who->peer, &message));
    assert_int_equal(qn_message_as(message, Input)->at, 0);
}

static void a_filter_brings_aliases_once_it_leaves_an_entity_out(void **state) {
    rig *net = *state;
    qn_set_resource(net->world, Count, {5});
    qn_set_resource(net->world, Purse, {5});
    rig_serve(net, &(qn_server_desc){.filter = "Networked", .components = NAMES("res Count")});
    const player *who = rig_join(net);
    qn_despawn(net->world, qn_spawn(net->world));
    qn_entity early = qn_spawn(net->world, QN(Networked));
    rig_run(net, 2);
    assert_int_equal(qn_client_remote(who->client, rig_copy(who, early)), early);

    qn_spawn_many(net->world, 50, NULL, QN(Count));
    qn_entity late = qn_spawn(net->world, QN(Networked));
    rig_run(net, 2);
    assert_int_equal(qn_client_remote(who->client, rig_copy(who, late)), qn_entity_slot(early) + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_the_same_however_many_are_hidden),
        RIG_TEST(a_client_knows_an_alias_and_not_the_handle),
        RIG_TEST(copies_outlast_the_first_secret_a_reconnection_and_a_new_schema),
        RIG_TEST(a_message_to_a_new_peer_cannot_use_the_last_ones_aliases),
        RIG_TEST(a_filter_brings_aliases_once_it_leaves_an_entity_out),
        RIG_TEST(the_aliases_of_another_peer_or_series_are_not_confused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
