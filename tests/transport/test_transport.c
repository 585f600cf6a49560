// Every socket here is on loopback, and talks only to another that the test has opened.
#define _POSIX_C_SOURCE 200809L

#include "support/fixture.h"

#include <quoin/transport.h>

#include <enet/enet.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

QN_COMPONENT(Count, (int32_t, n));

typedef struct end {
    fixture test;
    qn_client *client;
    qn_transport *transport;
} end;

typedef struct scene {
    fixture home;
    qn_server *server;
    qn_transport *listener;
    char address[32];
    end ends[3];
    int end_count;
    ENetHost *bare; // a client that speaks ENet, but not the protocol
    double now;
    int joins;
    int leaves;
    qn_transport_event event; // the newest
    char reason[128];
} scene;

static void listen_with(scene *s, qn_transport_desc desc) {
    desc.address = s->address[0] != 0 ? s->address : "0";
    s->listener = qn_transport_listen(s->home.world, s->server, &desc);
    assert_non_null(s->listener);
    (void)snprintf(s->address, sizeof s->address, "127.0.0.1:%u", qn_transport_port(s->listener));
}

static end *connect_with(scene *s, qn_transport_desc desc) {
    end *added = &s->ends[s->end_count++];
    fixture_open(&added->test, NULL);
    QN_REGISTER(added->test.world, Count);
    added->client = qn_client_create(added->test.world, NULL);
    desc.address = s->address;
    added->transport = qn_transport_connect(added->test.world, added->client, &desc);
    assert_non_null(added->transport);
    return added;
}

static int set_up(void **state) {
    scene *s = *state = calloc(1, sizeof(scene));
    assert_non_null(s);
    fixture_open(&s->home, NULL);
    QN_REGISTER(s->home.world, Count);
    s->server = qn_server_create(s->home.world,
                                 &(qn_server_desc){.messages = (const char *[]){"Count", NULL}});
    return 0;
}

static int tear_down(void **state) {
    scene *s = *state;
    for (end *each = s->ends; each < s->ends + s->end_count; each++) {
        qn_transport_destroy(each->transport);
        qn_client_destroy(each->client);
        fixture_close(&each->test);
    }
    if (s->bare != NULL) {
        enet_host_destroy(s->bare);
    }
    qn_transport_destroy(s->listener);
    qn_server_destroy(s->server);
    fixture_close(&s->home);
    free(s);
    return 0;
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void step(scene *s) {
    s->now += 1.0 / 60;
    assert_ok(qn_transport_receive(s->listener, s->now));
    while (qn_transport_next(s->listener, &s->event)) {
        ++*(s->event.joined ? &s->joins : &s->leaves);
        (void)snprintf(s->reason, sizeof s->reason, "%s", s->event.reason);
    }
    assert_ok(qn_server_capture(s->server));
    assert_ok(qn_transport_send(s->listener, s->now));
    for (end *each = s->ends; each < s->ends + s->end_count; each++) {
        if (each->transport != NULL) {
            assert_ok(qn_transport_receive(each->transport, s->now));
            assert_ok(qn_transport_send(each->transport, s->now));
        }
    }
    for (ENetEvent event; s->bare != NULL && enet_host_service(s->bare, &event, 0) > 0;) {
        enet_packet_destroy(event.packet);
    }
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

#define RUN_UNTIL(s, condition)                  \
    for (int steps = 0; !(condition); steps++) { \
        assert_in_range(steps, 0, 20000);        \
        step(s);                                 \
    }

static int count_at(const end *at, qn_entity remote) {
    qn_entity copy = qn_client_entity(at->client, remote);
    return copy != 0 ? qn_get(at->test.world, copy, Count)->n : -1;
}

static bool has_joined(const end *at) {
    return qn_client_get_stats(at->client).state == QN_NET_JOINED;
}

static ENetPeer *connect_bare(scene *s, uint32_t mtu) {
    ENetAddress address = {.port = 0};
    assert_int_equal(enet_address_set_host_ip(&address, "127.0.0.1"), 0);
    s->bare = enet_host_create(&address, 1, 1, 0, 0);
    assert_non_null(s->bare);
    address.port = qn_transport_port(s->listener);
    s->bare->peers->mtu = mtu;
    return enet_host_connect(s->bare, &address, 1, 0);
}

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

    qn_transport_destroy(first->transport);
    first->transport = NULL;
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

// ENet's clock is put forward, so that a minute takes no time.
static void a_client_without_an_answer_calls_again_every_second_or_two(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    connect_bare(s, ENET_HOST_DEFAULT_MTU);
    (void)snprintf(s->address, sizeof s->address, "%u", s->bare->address.port);
    const end *only = connect_with(s, (qn_transport_desc){0});
    for (int tenths = 0, called_at = 0; tenths < 600; tenths++) {
        enet_time_set(enet_time_get() + 100);
        assert_ok(qn_transport_receive(only->transport, tenths / 10.0));
        char call[ENET_PROTOCOL_MAXIMUM_MTU];
        ENetBuffer buffer = {.data = call, .dataLength = sizeof call};
        while (enet_socket_receive(s->bare->socket, &(ENetAddress){0}, &buffer, 1) > 0) {
            called_at = tenths;
        }
        assert_in_range(tenths - called_at, 0, 20);
    }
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
    assert_ok(qn_transport_drop(s->listener, s->event.peer));
    qn_transport_destroy(first->transport);
    first->transport = NULL;
    step(s);
    assert_string_equal(s->reason, "it was dropped");
    RUN_UNTIL(s, has_joined(second))
    assert_refused(&s->home, qn_transport_drop(s->listener, NULL), QN_ERROR_NOT_FOUND,
                   "not one of");
}

static void a_silent_client_times_out(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){.peer.timeout = 3});
    connect_bare(s, 1400);
    RUN_UNTIL(s, s->leaves == 1)
    assert_string_equal(s->reason, "it timed out");
}

static void bad_bytes_end_that_link_alone(void **state) {
    scene *s = *state;
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {1}));
    listen_with(s, (qn_transport_desc){0});
    end *honest = connect_with(s, (qn_transport_desc){0});
    ENetPeer *bare = connect_bare(s, 1400);
    RUN_UNTIL(s, s->joins == 2)
    static const uint8_t junk[5000] = {1, 2, 3};
    ENetBuffer too_long = {.data = (void *)junk, .dataLength = sizeof junk};
    assert_int_equal(enet_socket_send(s->bare->socket, &bare->address, &too_long, 1), sizeof junk);
    for (int i = 0; i < 1000; i++) {
        enet_peer_send(bare, 0, enet_packet_create(junk, 3, ENET_PACKET_FLAG_UNSEQUENCED));
    }
    qn_set(s->home.world, counter, Count, {2});
    RUN_UNTIL(s, s->leaves == 1 && count_at(honest, counter) == 2)
    assert_string_equal(s->reason, "a datagram is refused: it is not of Quoin's protocol");
    assert_int_equal(s->joins, 2);
}

// Were these let in, they would be refused as datagrams, and the link would end.
static void reliable_and_oversized_packets_are_never_read(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    ENetPeer *bare = connect_bare(s, 1400);
    RUN_UNTIL(s, s->joins == 1)
    static const uint8_t junk[QN_MAX_DATAGRAM + 1];
    enet_peer_send(bare, 0, enet_packet_create(junk, sizeof junk, ENET_PACKET_FLAG_UNSEQUENCED));
    step(s);
    enet_peer_send(bare, 0, enet_packet_create(junk, 10, ENET_PACKET_FLAG_RELIABLE));
    for (int i = 0; i < 20; i++) {
        step(s);
    }
    assert_int_equal(s->leaves, 0);
}

static void a_link_too_narrow_for_a_datagram_is_turned_away(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    const ENetPeer *bare = connect_bare(s, 600);
    RUN_UNTIL(s, bare->state == ENET_PEER_STATE_DISCONNECTED)
    assert_int_equal(s->joins, 0);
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
        {{.address = "[::1]:0"}, QN_ERROR_INVALID, "IPv4"},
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
        s->listener = qn_transport_listen(s->home.world, s->server,
                                          &(qn_transport_desc){.address = "0", .lossy = &clear});
        assert_int_equal(s->listener == NULL, s->home.allocator.refusals > refusals);
    }
    (void)snprintf(s->address, sizeof s->address, "%u", qn_transport_port(s->listener));
    end *only = connect_with(s, (qn_transport_desc){0});
    // Each attempt to seat the client gets one allocation further.
    for (size_t nth = 1, tries = 0; !qn_transport_next(s->listener, &s->event); tries++) {
        assert_in_range(tries, 0, 20000);
        allocator_fail(&s->home.allocator, nth, mode);
        nth += qn_transport_receive(s->listener, 0) == QN_ERROR_MEMORY;
        assert_ok(qn_transport_receive(only->transport, 0));
        nanosleep(&(struct timespec){0, 1000000}, NULL);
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
        SCENE_TEST(a_client_without_an_answer_calls_again_every_second_or_two),
        SCENE_TEST(a_dropped_peer_leaves_and_a_full_listener_takes_no_more),
        SCENE_TEST(a_silent_client_times_out),
        SCENE_TEST(bad_bytes_end_that_link_alone),
        SCENE_TEST(reliable_and_oversized_packets_are_never_read),
        SCENE_TEST(a_link_too_narrow_for_a_datagram_is_turned_away),
        SCENE_TEST(bad_descriptions_are_refused_before_any_socket_is_opened),
        SCENE_TEST(a_transport_may_be_destroyed_after_all_that_it_uses),
        SCENE_TEST(each_failed_allocation_is_survived),
        SCENE_TEST(a_lasting_lack_of_memory_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
