// Listening, connecting and reconnecting.
#include "bare.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void entities_and_messages_cross_a_socket(void **state) {
    scene *s = *state;
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {1}));
    listen_with(s, (qn_transport_desc){0});
    end *first = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, has_joined(first))
    qn_transport_event joined = s->event;
    end *second = connect_with(s, (qn_transport_desc){0});
    qn_set(s->home.world, counter, Count, {2});
    RUN_UNTIL(s, count_at(first, counter) == 2 && count_at(second, counter) == 2)
    assert_true(s->joins == 2 && joined.seat == 0 && s->event.seat == 1);

    assert_ok(qn_client_send(first->client, QN_SEND_RELIABLE, QN(Count, {7})));
    qn_value message;
    RUN_UNTIL(s, qn_peer_receive(joined.peer, &message))
    assert_int_equal(((const Count *)message.data)->n, 7);

    disconnect(first);
    RUN_UNTIL(s, s->leaves == 1)
    assert_ptr_equal(s->event.peer, joined.peer);
    assert_string_equal(s->reason, "it disconnected");
    assert_int_equal(qn_peer_get_stats(joined.peer).entities, 1);
}

static void a_large_world_crosses_a_simulated_bad_link(void **state) {
    scene *s = *state;
    static qn_entity entities[5000];
    assert_ok(qn_spawn_many(s->home.world, COUNT_OF(entities), entities, QN(Count)));
    qn_lossy_desc bad = {.loss = 0.3, .repeats = 0.1, .delay = 0.05, .jitter = 0.05};
    listen_with(s, (qn_transport_desc){.lossy = &bad});
    end *only = connect_with(s, (qn_transport_desc){.lossy = &bad});
    RUN_UNTIL(s, has_joined(only))
    assert_int_equal(qn_world_get_stats(only->test.world).entities, COUNT_OF(entities));
    qn_net_stats stats = qn_peer_get_stats(s->event.peer);
    assert_true(stats.datagrams_lost > 0 && stats.round_trip > 0.1);
}

static void a_client_keeps_its_handles_when_the_listener_comes_back(void **state) {
    scene *s = *state;
    qn_entity stays = qn_spawn(s->home.world, QN(Count, {1}));
    qn_entity goes = qn_spawn(s->home.world, QN(Count, {1}));
    listen_with(s, (qn_transport_desc){0});
    end *only = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, has_joined(only))
    qn_entity copy = qn_client_entity(only->client, stays);
    qn_transport_destroy(s->listener);
    listen_with(s, (qn_transport_desc){0});
    qn_set(s->home.world, stays, Count, {2});
    qn_despawn(s->home.world, goes);
    RUN_UNTIL(s, count_at(only, stays) == 2 && count_at(only, goes) == -1)
    assert_int_equal(qn_client_entity(only->client, stays), copy);
}

static void ipv6_and_names_reach_a_listener(void **state) {
    scene *s = *state;
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {1}));
    listen_with(s, (qn_transport_desc){.address = "localhost:0"});
    (void)snprintf(s->address, sizeof s->address, "localhost:%u", qn_transport_port(s->listener));
    end *named = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, count_at(named, counter) == 1)
    assert_contains(s->event.address, "127.0.0.1:");
    disconnect(named);
    qn_transport_destroy(s->listener);
    s->listener = NULL;

    udp_socket probe;
    if (qn_udp_listen(&probe, &(udp_address){.host = {{[15] = 1}}}) != 0) {
        skip(); // this machine has no IPv6
    }
    qn_udp_close(&probe);
    listen_with(s, (qn_transport_desc){.address = "[::1]:0"});
    (void)snprintf(s->address, sizeof s->address, "[::1]:%u", qn_transport_port(s->listener));
    const end *six = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, count_at(six, counter) == 1)
    (void)snprintf(s->address, sizeof s->address, "[::1]:%u", qn_transport_port(six->transport));
    assert_string_equal(s->event.address, s->address);
}

// A server of an earlier version is just such a port.
static void a_client_without_an_answer_calls_ever_more_slowly(void **state) {
    scene *s = *state;
    udp_socket silent;
    udp_address own = loopback(1, 0);
    assert_int_equal(qn_udp_listen(&silent, &own), 0);
    (void)snprintf(s->address, sizeof s->address, "%u", silent.port);
    const end *only = connect_with(s, (qn_transport_desc){0});
    int calls[30] = {0}; // in each two seconds
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        run_for(s, 2.1);
        udp_datagram call;
        while (qn_udp_receive(&silent, &call, &(udp_route){0}) == UDP_RECEIVED) {
            calls[i]++;
        }
        assert_in_range(calls[i], i == 0 ? 6 : 1, i < 4 ? 10 : 2);
    }
    assert_contains(stats_of(only).reason, "an earlier version of Quoin");
    qn_udp_close(&silent);
    RUN_UNTIL(s, strstr(stats_of(only).reason, "nothing listens at 127.0.0.1:") != NULL)
    listen_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, has_joined(only))
    assert_true(stats_of(only).state == QN_TRANSPORT_OPEN && stats_of(only).reason[0] == '\0');
}

enum {
    BURST = 39
};

static void send_bursts(const end *at, qn_peer *peer) {
    for (int32_t i = 0; i < BURST; i++) {
        assert_ok(qn_client_send(at->client, QN_SEND_RELIABLE, QN(Count, {i})));
        assert_ok(qn_peer_send(peer, QN_SEND_RELIABLE, QN(Count, {i})));
    }
}

static void assert_bursts(const end *at, qn_peer *peer) {
    qn_value message;
    for (int32_t i = 0; i < BURST; i++) {
        assert_true(qn_client_receive(at->client, &message));
        assert_int_equal(qn_message_as(message, Count)->n, i);
        assert_true(qn_peer_receive(peer, &message));
        assert_int_equal(qn_message_as(message, Count)->n, i);
    }
    assert_false(qn_client_receive(at->client, &message) || qn_peer_receive(peer, &message));
}

// The second drop outlasts the client's own timeout, and in the third only answers are lost.
static void a_client_resumes_its_peer_from_another_address_and_loses_no_message(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){.key = s->key.text, .peer.timeout = 60});
    relay *router = add_relay(s);
    const end *only = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(only))
    qn_peer *peer = s->event.peer;
    const double outages[] = {0, 25, 4};
    for (size_t i = 0; i < COUNT_OF(outages); i++) {
        char before[80];
        (void)snprintf(before, sizeof before, "%s", qn_transport_caller(s->listener, peer).address);
        send_bursts(only, peer);
        router->cuts_up = i < 2;
        router->cuts_down = true;
        run_for(s, outages[i]);
        relay_forget_lanes(router);
        router->cuts_up = router->cuts_down = false;
        RUN_UNTIL(s, stats_of(only).resumed == i + 1 && has_joined(only))
        run_for(s, 3);
        assert_bursts(only, peer);
        assert_string_not_equal(qn_transport_caller(s->listener, peer).address, before);
    }
    assert_true(s->joins == 1 && s->leaves == 0);
    assert_int_equal(qn_transport_get_stats(s->listener).resumed, COUNT_OF(outages));
}

static void after_too_long_a_drop_both_senders_are_told(void **state) {
    scene *s = *state;
    listen_with_key(s);
    relay *router = add_relay(s);
    const end *only = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(only))
    send_bursts(only, s->event.peer);
    router->cuts_up = router->cuts_down = true;
    RUN_UNTIL(s, s->leaves == 1)
    assert_string_equal(s->reason, "it timed out");
    assert_int_equal(stats_of(only).state, QN_TRANSPORT_CONNECTING);
    qn_value message;
    for (int32_t i = 0; i < BURST; i++) {
        assert_true(qn_peer_undelivered(s->event.peer, &message));
        assert_int_equal(qn_message_as(message, Count)->n, i);
    }
    router->cuts_up = router->cuts_down = false;
    RUN_UNTIL(s, s->joins == 2 && has_joined(only))
    for (int32_t i = 0; i < BURST; i++) {
        assert_true(qn_client_undelivered(only->client, &message));
        assert_int_equal(qn_message_as(message, Count)->n, i);
    }
    run_for(s, 1);
    assert_false(qn_peer_receive(s->event.peer, &message));
}

static void a_server_that_stalls_keeps_its_links(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    const end *only = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, has_joined(only))
    qn_transport *stalled = s->listener;
    s->listener = NULL;
    run_for(s, 6);
    s->listener = stalled;
    assert_int_equal(stats_of(only).state, QN_TRANSPORT_CONNECTING);
    run_for(s, 0.5);
    assert_int_equal(stats_of(only).state, QN_TRANSPORT_OPEN);
    assert_true(s->joins == 1 && qn_client_get_stats(only->client).connections == 1);
}

static void a_dropped_peer_leaves_and_a_full_listener_takes_no_more(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){.max_peers = 1});
    end *first = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, has_joined(first))
    end *second = connect_with(s, (qn_transport_desc){0});
    for (int i = 0; i < 30; i++) {
        step(s);
    }
    assert_true(s->joins == 1 && !has_joined(second));
    assert_string_equal(stats_of(second).reason, "the server is full");
    assert_ok(qn_transport_drop(s->listener, s->event.peer));
    disconnect(first);
    step(s);
    assert_string_equal(s->reason, "it was dropped");
    RUN_UNTIL(s, has_joined(second))
    assert_refused(&s->home, qn_transport_drop(s->listener, NULL), QN_ERROR_NOT_FOUND,
                   "not one of");
}

static void a_dropped_client_comes_back_as_a_new_peer(void **state) {
    scene *s = *state;
    listen_with_key(s);
    const end *only = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(only))
    assert_ok(qn_client_send(only->client, QN_SEND_RELIABLE, QN(Count, {1})));
    assert_ok(qn_transport_drop(s->listener, s->event.peer));
    RUN_UNTIL(s, qn_client_undelivered(only->client, &(qn_value){0}))
    assert_string_equal(stats_of(only).reason, "it was dropped");
    RUN_UNTIL(s, s->joins == 2 && has_joined(only))
}

static void a_silent_client_times_out(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){.peer.timeout = 3});
    bare silent;
    bare_open(&silent, s, 1);
    bare_shake(&silent, s);
    assert_int_equal(bare_greet(&silent, s, FRAME_VERSION, 1).kind, FRAME_WELCOME);
    RUN_UNTIL(s, s->leaves == 1)
    assert_string_equal(s->reason, "it timed out");
    bare_close(&silent);
}

static void bad_descriptions_are_refused_before_any_socket_is_opened(void **state) {
    scene *s = *state;
    const struct {
        qn_transport_desc desc;
        qn_status status;
        const char *part;
    } cases[] = {
        {{.address = "0.0.0.0:0"}, QN_ERROR_INVALID, "0.0.0.0:0 is not on loopback"},
        {{.address = NULL}, QN_ERROR_INVALID, "'' is no address"},
        {{.address = "65536"}, QN_ERROR_INVALID, "is no address"},
        {{.address = "-1"}, QN_ERROR_INVALID, "is no address"},
        {{.address = ":0"}, QN_ERROR_INVALID, "is no address"},
        {{.address = "127.0.0.1:"}, QN_ERROR_INVALID, "is no address"},
        {{.address = "[::]:0"}, QN_ERROR_INVALID, "[::]:0 is not on loopback"},
        {{.address = "::1:0"}, QN_ERROR_INVALID, "an IPv6 address in brackets"},
        {{.address = "[::1]"}, QN_ERROR_INVALID, "is no address"},
        {{.address = "[::g]:0"}, QN_ERROR_INVALID, "'::g' is no IPv6 address"},
        {{.address = "0", .key = ""}, QN_ERROR_INVALID, "that is no key: it is empty"},
        {{.address = "0", .key = "a", .key_file = "b"}, QN_ERROR_INVALID, "one of key and"},
        {{.address = "0", .token = "a"}, QN_ERROR_INVALID, "a listener takes a key"},
        {{.address = "0", .max_peers = 4096}, QN_ERROR_LIMIT, "at most 4095 peers"},
        {{.address = "0", .peer.bytes_per_second = -1}, QN_ERROR_INVALID, "bytes_per_second"},
        {{.address = "0", .lossy = &(qn_lossy_desc){.loss = 2}}, QN_ERROR_INVALID, "loss"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(qn_transport_listen(s->home.world, s->server, &cases[i].desc));
        assert_reported(&s->home, cases[i].status, cases[i].part);
    }
    listen_with(s, (qn_transport_desc){.insecure = true});
    assert_null(
        qn_transport_listen(s->home.world, s->server, &(qn_transport_desc){.address = s->address}));
    assert_reported(&s->home, QN_ERROR_IO, s->address);
    assert_refused(&s->home, qn_transport_receive(s->listener, NAN), QN_ERROR_INVALID, "finite");
}

static void starve(scene *s, failure_mode mode) {
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {1}));
    qn_lossy_desc clear = {0};
    for (size_t nth = 1; s->listener == NULL; nth++) {
        allocator_fail(&s->home.allocator, nth, mode);
        const size_t refusals = s->home.allocator.refusals;
        qn_transport_desc desc = {.address = "0", .lossy = &clear, .key = s->key.text};
        s->listener = qn_transport_listen(s->home.world, s->server, &desc);
        assert_int_equal(s->listener == NULL, s->home.allocator.refusals > refusals);
    }
    (void)snprintf(s->address, sizeof s->address, "%u", qn_transport_port(s->listener));
    allocator_recover(&s->home.allocator);
    end *only = connect_as(s, "ann");
    disconnect(only);
    qn_secret token = token_for(s, "ann");
    for (size_t nth = 1; only->transport == NULL; nth++) {
        allocator_fail(&only->test.allocator, nth, mode);
        qn_transport_desc desc = {.address = s->address, .lossy = &clear, .token = token.text};
        only->transport = qn_transport_connect(only->test.world, only->client, &desc);
    }
    allocator_recover(&only->test.allocator);
    assert_reported(&only->test, QN_ERROR_MEMORY, "");
    // Each attempt to seat the client gets one allocation further.
    for (size_t nth = 1, tries = 0; !qn_transport_next(s->listener, &s->event); tries++) {
        assert_in_range(tries, 0, 20000);
        allocator_fail(&s->home.allocator, nth, mode);
        s->now += 0.05;
        nth += qn_transport_receive(s->listener, s->now) == QN_ERROR_MEMORY;
        assert_ok(qn_transport_receive(only->transport, s->now));
    }
    allocator_recover(&s->home.allocator);
    assert_reported(&s->home, QN_ERROR_MEMORY, "");
    RUN_UNTIL(s, count_at(only, counter) == 1)
}

static void each_failed_allocation_is_survived(void **state) {
    starve(*state, FAIL_ONCE);
}

static void a_lasting_lack_of_memory_is_survived(void **state) {
    starve(*state, FAIL_FROM_THEN_ON);
}

// The fixtures find any leak, once the transports have gone too.
static void a_transport_may_be_destroyed_after_all_that_it_uses(void **state) {
    scene *s = *state;
    qn_spawn(s->home.world, QN(Count, {1}));
    listen_with(s, (qn_transport_desc){.lossy = &(qn_lossy_desc){.delay = 0.05}});
    end *far = connect_with(s, (qn_transport_desc){.lossy = &(qn_lossy_desc){.delay = 0.05}});
    RUN_UNTIL(s, qn_client_get_stats(far->client).state == QN_NET_JOINED);
    qn_server_destroy(s->server);
    qn_client_destroy(far->client);
    qn_world_destroy(s->home.world);
    qn_world_destroy(far->test.world);
    s->server = NULL;
    far->client = NULL;
    s->home.world = far->test.world = NULL;
    assert_ok(qn_transport_send(s->listener, s->now + 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(entities_and_messages_cross_a_socket),
        SCENE_TEST(a_large_world_crosses_a_simulated_bad_link),
        SCENE_TEST(a_client_keeps_its_handles_when_the_listener_comes_back),
        SCENE_TEST(ipv6_and_names_reach_a_listener),
        SCENE_TEST(a_client_without_an_answer_calls_ever_more_slowly),
        SCENE_TEST(a_client_resumes_its_peer_from_another_address_and_loses_no_message),
        SCENE_TEST(after_too_long_a_drop_both_senders_are_told),
        SCENE_TEST(a_server_that_stalls_keeps_its_links),
        SCENE_TEST(a_dropped_peer_leaves_and_a_full_listener_takes_no_more),
        SCENE_TEST(a_dropped_client_comes_back_as_a_new_peer),
        SCENE_TEST(a_silent_client_times_out),
        SCENE_TEST(bad_descriptions_are_refused_before_any_socket_is_opened),
        SCENE_TEST(a_transport_may_be_destroyed_after_all_that_it_uses),
        SCENE_TEST(each_failed_allocation_is_survived),
        SCENE_TEST(a_lasting_lack_of_memory_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
