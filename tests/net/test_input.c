// Bad bytes, and peers that are silent, slow or flooding.
#include "rig.h"

#include "net/channel/header.h"
#include "support/dump.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static qn_entity populate(qn_world *world) {
    int64_t numbers[] = {1, -2, INT64_MAX};
    qn_entity a = qn_spawn(world, QN(Count, {1}), QN(Position, {1, 2, 0}), QN(Name, {"a"}));
    qn_entity b = qn_spawn(world, QN(Target, {a, 0}),
                           QN(Notes, {.text = "some text", .numbers = {numbers, 3, 0}}));
    qn_entity c = qn_spawn(world, QN(Networked));
    qn_link(world, b, ChildOf, a);
    qn_link(world, c, ChildOf, a);
    qn_link(world, a, Likes, c, {4});
    qn_set_resource(world, Count, {9});
    return a;
}

// An exact copy, so that reading past its end is caught.
static qn_status feed(rig *net, player *who, bool to_client, const uint8_t *bytes, size_t length) {
    uint8_t *copy = malloc(length + (length == 0));
    assert_non_null(copy);
    qn_bytes given = {memcpy(copy, bytes, length), length};
    qn_status status = to_client ? qn_client_read(who->client, net->now, given)
                                 : qn_peer_read(who->peer, net->now, given);
    free(copy);
    return status;
}

static void every_cut_is_refused_and_the_whole_still_applies(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity a = populate(net->world);
    qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {1, 2, 0}));
    datagram down = rig_write_down(net, who);
    char *before = dump_world(who->away.world);
    for (size_t length = 0; length < down.length; length++) {
        assert_refused(&who->away, feed(net, who, true, down.bytes, length), QN_ERROR_INVALID,
                       "is refused");
        assert_dump(who->away.world, before);
    }
    assert_refused(&who->away, feed(net, who, true, down.bytes, down.length + 1), QN_ERROR_INVALID,
                   "follows its end");
    free(before);
    qn_value message;
    assert_false(qn_client_receive(who->client, &message));
    rig_read_down(net, who, down);
    assert_int_equal(COPY(who, a, Count)->n, 1);
    assert_true(qn_client_receive(who->client, &message));

    qn_client_send(who->client, QN_SEND_RELIABLE, QN(Input, {1, 2, 0}));
    datagram up = rig_write_up(net, who);
    for (size_t length = 0; length < up.length; length++) {
        assert_refused(&net->home, feed(net, who, false, up.bytes, length), QN_ERROR_INVALID,
                       "is refused");
    }
    assert_false(qn_peer_receive(who->peer, &message));
    rig_read_up(net, who, up);
    assert_true(qn_peer_receive(who->peer, &message));
}

typedef struct forgery {
    uint64_t connection;
    uint64_t sequence;
    uint64_t ack;
    uint64_t run;
    uint64_t taken;
    unsigned stream; // plus one
    uint64_t fragment;
    qn_bytes message;
    uint64_t epoch;
} forgery;

// A client's datagram.
static qn_status forge(rig *net, player *who, forgery fields) {
    uint8_t bytes[QN_MAX_DATAGRAM];
    net_writer out = {.bytes = bytes};
    net_put(&out, NET_MAGIC | NET_PROTOCOL << 8, 16);
    net_put_number(&out, fields.connection != 0 ? fields.connection : 1);
    net_put_number(&out, fields.sequence != 0 ? fields.sequence : 100);
    net_put_number(&out, fields.ack);
    net_put_count(&out, fields.run != 0);
    if (fields.run != 0) {
        net_put_count(&out, fields.run - 1);
    }
    net_put_number(&out, 0);
    net_put_number(&out, fields.taken);
    if (fields.stream != 0) {
        net_put(&out, fields.stream, 2);
        if (fields.stream != NET_UNRELIABLE + 1) {
            net_put_number(&out, fields.fragment);
            net_put(&out, 1, 1);
        }
        net_put(&out, fields.message.length - 1, 9);
        net_put_bytes(&out, fields.message.data, fields.message.length);
    }
    net_put(&out, 0, 2);
    net_put_number(&out, fields.epoch);
    net_put(&out, 0, 1);
    if (fields.connection > 1 && fields.epoch == 0) {
        net_put_number(&out, 0); // the origin
    }
    return feed(net, who, false, bytes, net_length(&out));
}

static void an_acknowledgement_of_what_was_never_sent_is_refused(void **state) {
    rig *net = *state;
    qn_entity a = populate(net->world);
    player *who = rig_join(net);
    uint64_t sent = qn_peer_get_stats(who->peer).datagrams_sent;
    qn_bytes byte = {(const uint8_t *)"x", 1};
    const struct {
        forgery fields;
        const char *part;
    } cases[] = {
        {{.ack = sent + 1}, "a datagram that was never sent"},
        {{.ack = sent, .run = sent + 1}, "a datagram that was never sent"},
        {{.connection = 2, .ack = 1}, "a datagram that was never sent"},
        {{.taken = 1}, "a message that was never sent"},
        {{.epoch = 2}, "a schema that was never sent"},
        {{.sequence = NET_LAST_SEQUENCE}, "too large"},
        {{.stream = NET_CONTROL + 1, .message = byte}, "a message that it may not have"},
        {{.stream = NET_GAME + 1, .fragment = NET_WINDOW, .message = byte}, "too far ahead"},
    };
    uint64_t received = qn_peer_get_stats(who->peer).datagrams_received;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(&net->home, forge(net, who, cases[i].fields), QN_ERROR_INVALID,
                       cases[i].part);
    }
    assert_int_equal(qn_peer_get_stats(who->peer).datagrams_received, received);
    qn_set(net->world, a, Count, {2});
    datagram down = rig_write_down(net, who);
    assert_refused(&net->home, feed(net, who, false, down.bytes, down.length), QN_ERROR_INVALID,
                   "the other end");
    down.bytes[1]++;
    assert_refused(&who->away, feed(net, who, true, down.bytes, down.length), QN_ERROR_INVALID,
                   "another version");
    rig_run(net, 30);
    assert_int_equal(COPY(who, a, Count)->n, 2);
}

static void a_malformed_message_is_dropped_and_the_next_is_read(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_client_send(who->client, QN_SEND_UNRELIABLE, QN(Input));
    rig_write_up(net, who); // the forgery takes this one's place
    assert_ok(forge(net, who,
                    (forgery){.sequence = qn_client_get_stats(who->client).datagrams_sent,
                              .stream = NET_UNRELIABLE + 1,
                              .message = {(const uint8_t *)"nonsense", 8},
                              .epoch = 1}));
    qn_client_send(who->client, QN_SEND_UNRELIABLE, QN(Input, {5, 0, 0}));
    rig_run(net, 1);
    qn_value message;
    assert_true(qn_peer_receive(who->peer, &message));
    assert_int_equal(((const Input *)message.data)->number, 5);
    assert_reported(&net->home, QN_ERROR_INVALID, "a message is refused");
}

static void spoil_and_feed(rig *net, player *who, bool to_client, qn_bytes original,
                           random_source *random) {
    uint8_t bytes[QN_MAX_DATAGRAM];
    memcpy(bytes, original.data, original.length);
    for (int flips = 1 + random_below(random, 3); flips > 0; flips--) {
        bytes[2 + random_below(random, (int)original.length - 2)] ^=
            (uint8_t)(1 << random_below(random, 8));
    }
    qn_world *world = to_client ? who->away.world : net->world;
    char *before = dump_world(world);
    if (feed(net, who, to_client, bytes, original.length) != QN_OK || !to_client) {
        assert_dump(world, before);
    }
    free(before);
}

static void exchange_spoilt(rig *net, player *who, bool spoils_down, bool spoils_up,
                            random_source *random) {
    qn_datagrams datagrams;
    qn_value message;
    assert_ok(qn_server_capture(net->server));
    assert_ok(qn_peer_write(who->peer, net->now += RIG_TICK, &datagrams));
    for (size_t i = 0; i < datagrams.count; i++) {
        for (int tries = spoils_down ? 4 : 0; tries > 0; tries--) {
            spoil_and_feed(net, who, true, datagrams.items[i], random);
        }
        qn_client_read(who->client, net->now, datagrams.items[i]);
    }
    while (qn_client_receive(who->client, &message)) {
        qn_client_send(who->client, QN_SEND_RELIABLE, message);
    }
    qn_client_rewind(who->client, &(qn_rewind){0});
    qn_client_write(who->client, net->now, &datagrams);
    for (size_t i = 0; i < datagrams.count; i++) {
        for (int tries = spoils_up ? 4 : 0; tries > 0; tries--) {
            spoil_and_feed(net, who, false, datagrams.items[i], random);
        }
        qn_peer_read(who->peer, net->now, datagrams.items[i]);
    }
    while (qn_peer_receive(who->peer, &message)) {
    }
}

// What is spoilt but still valid may wreck that connection, and no more: the next one is sound.
static void spoilt_datagrams_are_valid_or_change_nothing(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_SEEDS");
    size_t refusals = 0;
    for (uint64_t seed = 0; seed < (wanted != NULL ? strtoull(wanted, NULL, 10) : 160); seed++) {
        random_source random = {seed};
        rig net;
        rig_open(&net);
        qn_entity a = populate(net.world);
        rig_serve(&net, &(qn_server_desc){.messages = NAMES("Notes")});
        player *who = rig_add(&net, NULL,
                              &(qn_client_desc){.learn = seed % 2 == 0,
                                                .predicted = seed % 3 == 0 ? "Name" : NULL,
                                                .max_entities = 4096});
        int first = random_below(&random, 6);
        for (int tick = 0; tick < 9; tick++) {
            int64_t numbers[150];
            for (size_t i = 0; i < COUNT_OF(numbers); i++) {
                numbers[i] = (int64_t)random_bits(&random);
            }
            qn_set(net.world, a, Position, {(float)tick, 0, 0});
            qn_set(net.world, a, Notes,
                   {.numbers = {numbers, tick == 5 && seed % 4 < 2 ? 150 : 1, 0}});
            qn_link(net.world, qn_spawn(net.world, QN(Target, {a, a})), Likes, a);
            qn_peer_send(who->peer, QN_SEND_RELIABLE,
                         QN(Notes, {.text = "hello", .targets = {&(Target){a, 0}, 1, 0}}));
            exchange_spoilt(&net, who, tick >= first && seed % 5 != 0,
                            tick >= first && seed % 5 == 0, &random);
        }
        refusals += net.home.unclaimed_errors + who->away.unclaimed_errors;
        qn_peer_destroy(who->peer);
        who->peer = qn_peer_create(net.server, NULL);
        assert_ok(qn_client_reconnect(who->client));
        for (int tick = 0; tick < 8; tick++) {
            exchange_spoilt(&net, who, false, false, &random);
        }
        // A spoilt schema may have taught a relation as a component, and that cannot be untaught.
        if (seed % 2 != 0 || qn_client_get_stats(who->client).state != QN_NET_REFUSED) {
            assert_int_equal(qn_client_get_stats(who->client).entities, 3 + 1 + 9);
            assert_int_equal(COPY(who, a, Count)->n, 1);
        }
        net.home.unclaimed_errors = who->away.unclaimed_errors = 0;
        rig_close(&net);
    }
    assert_in_range(refusals, 500, SIZE_MAX);
}

static void churn(rig *net, qn_entity *entities, size_t count, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        for (size_t i = 0; i < count; i++) {
            if (entities[i] == 0 || (i + (size_t)tick) % 10 == 0) {
                assert_ok(entities[i] != 0 ? qn_despawn(net->world, entities[i]) : QN_OK);
                entities[i] = qn_spawn(net->world);
            }
            qn_set(net->world, entities[i], Count, {tick});
        }
        rig_run(net, 1);
    }
}

static void a_silent_or_slow_peer_costs_bounded_memory(void **state) {
    rig *net = *state;
    qn_entity entities[50] = {0};
    const player *sound = rig_join(net);
    player *slow = rig_join(net);
    player *silent =
        rig_add(net, &(qn_peer_desc){.timeout = 1e9}, &(qn_client_desc){.timeout = 1e9});
    rig_await(net, silent);
    rig_weather(slow, (qn_lossy_desc){.delay = 1.5});
    assert_ok(qn_lossy_set(silent->up, &(qn_lossy_desc){.loss = 1}));
    // The longer path is first taken for a queue, which takes a few of its round trips to rule out.
    churn(net, entities, COUNT_OF(entities), 1400);
    size_t bytes = net->home.allocator.live_bytes;
    uint64_t sent = qn_peer_get_stats(silent->peer).bytes_sent;
    churn(net, entities, COUNT_OF(entities), 900);
    assert_in_range(net->home.allocator.live_bytes, 0, bytes + bytes / 20);
    assert_in_range(qn_peer_get_stats(silent->peer).bytes_sent - sent, 1, 15 * 10 * 20);
    assert_int_equal(COPY(sound, entities[0], Count)->n, 899);
    rig_weather(silent, (qn_lossy_desc){0});
    rig_run(net, 400);
    assert_int_equal(COPY(silent, entities[0], Count)->n, 899);
    assert_int_equal(COPY(slow, entities[0], Count)->n, 899);
}

static void a_peer_that_times_out_gives_its_memory_back(void **state) {
    rig *net = *state;
    qn_spawn_many(net->world, 2000, NULL, QN(Count));
    rig_serve(net, NULL);
    player *who = rig_add(net, &(qn_peer_desc){.timeout = 0.5}, NULL);
    rig_await(net, who);
    size_t bytes = net->home.allocator.live_bytes;
    rig_weather(who, (qn_lossy_desc){.loss = 1});
    rig_run(net, 40);
    assert_in_range(bytes - net->home.allocator.live_bytes, 2000 * 50, bytes);
    assert_refused(&net->home, qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input)), QN_ERROR_STATE,
                   "timed out");
}

// Returns a digest of what a second, honest client was sent.
static uint64_t withstand(int floods) {
    rig net;
    rig_open(&net);
    qn_entity entities[20] = {0};
    const player *honest = rig_join(&net);
    player flooder = {.peer =
                          qn_peer_create(net.server, &(qn_peer_desc){.bytes_per_second = 20000})};
    static const uint8_t filler[NET_FRAGMENT_SIZE];
    size_t bytes = net.home.allocator.live_bytes;
    uint64_t sequence = 0;
    for (uint64_t tick = 0; tick < 60; tick++) {
        for (int i = 0; i < floods; i++) {
            forgery fields = {.connection = tick < 30 ? 1 : sequence,
                              .sequence = sequence + 1,
                              .stream = 2 + sequence % 2,
                              .fragment = sequence / 2 % NET_WINDOW,
                              .message = {filler, sizeof filler}};
            sequence++;
            assert_ok(forge(&net, &flooder, fields));
        }
        assert_ok(qn_peer_write(flooder.peer, net.now, &(qn_datagrams){0}));
        assert_in_range(net.home.allocator.live_bytes - bytes, 0, 500000);
        churn(&net, entities, COUNT_OF(entities), 1);
    }
    assert_in_range(qn_peer_get_stats(flooder.peer).bytes_sent, 0, 20000 * 1.25 + QN_MAX_DATAGRAM);
    uint64_t digest = honest->digest;
    rig_close(&net);
    return digest;
}

static void a_flood_of_messages_and_connections_is_bounded_and_spares_the_others(void **state) {
    (void)state;
    assert_int_equal(withstand(200), withstand(0));
}

static void await_refusal(rig *net, player *who, const char *part) {
    for (int tick = 0; tick < 8 && who->away.unclaimed_errors == 0; tick++) {
        exchange_spoilt(net, who, false, false, NULL);
    }
    assert_reported(&who->away, QN_ERROR_LIMIT, part);
}

static void a_client_refuses_more_entities_than_its_limit(void **state) {
    rig *net = *state;
    qn_spawn_many(net->world, 11, NULL, QN(Count));
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, &(qn_client_desc){.max_entities = 10});
    await_refusal(net, who, "more than max_entities (10)");
    assert_int_equal(rig_count(who->away.world, "Entity"), 0);
}

static qn_component register_wide(qn_world *world, const char *name, size_t bytes) {
    qn_type padding = {
        .kind = QN_KIND_ARRAY, .count = bytes / 8, .element = qn_type_primitive(QN_KIND_U64)};
    qn_type inner = {.name = "Inner",
                     .count = 1,
                     .fields =
                         &(qn_field){.name = "unsent", .type = &padding, .not_replicated = true}};
    qn_type type = {
        .name = name, .count = 1, .fields = &(qn_field){.name = "inner", .type = &inner}};
    return qn_component_register(world, &(qn_component_desc){.type = &type});
}

static void values_that_take_no_bytes_to_send_count_against_a_client_s_limit(void **state) {
    rig *net = *state;
    qn_component wide = register_wide(net->world, "Wide", 100000);
    for (int i = 0; i < 11; i++) {
        qn_add_id(net->world, qn_spawn(net->world), wide);
    }
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, &(qn_client_desc){.learn = true, .max_bytes = 1000000});
    await_refusal(net, who, "more than max_bytes (1000000)");
    assert_int_equal(rig_count(who->away.world, "Entity"), 0);
}

static void learning_is_limited_over_all_of_a_client_s_servers(void **state) {
    rig *net = *state;
    player *who = NULL;
    for (int i = 0; i < 6; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "Wide%d", i);
        register_wide(net->world, name, 1 << 20);
        qn_server_destroy(net->server);
        rig_serve(net, &(qn_server_desc){.components = NAMES(name)});
        if (who == NULL) {
            who = rig_add(net, NULL, &(qn_client_desc){.learn = true});
        } else {
            who->peer = qn_peer_create(net->server, NULL);
            qn_client_reconnect(who->client);
        }
        if (i < 5) {
            rig_await(net, who);
        }
    }
    size_t known = qn_world_get_stats(who->away.world).components;
    await_refusal(net, who, "over 16 MiB");
    assert_int_equal(qn_world_get_stats(who->away.world).components, known);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(every_cut_is_refused_and_the_whole_still_applies),
        RIG_TEST(an_acknowledgement_of_what_was_never_sent_is_refused),
        RIG_TEST(a_malformed_message_is_dropped_and_the_next_is_read),
        RIG_TEST(spoilt_datagrams_are_valid_or_change_nothing),
        RIG_TEST(a_silent_or_slow_peer_costs_bounded_memory),
        RIG_TEST(a_peer_that_times_out_gives_its_memory_back),
        RIG_TEST(a_flood_of_messages_and_connections_is_bounded_and_spares_the_others),
        RIG_TEST(a_client_refuses_more_entities_than_its_limit),
        RIG_TEST(values_that_take_no_bytes_to_send_count_against_a_client_s_limit),
        RIG_TEST(learning_is_limited_over_all_of_a_client_s_servers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
