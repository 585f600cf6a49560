// What those on the path, and those without a seat, can learn and do.
#include "bare.h"

#include "transport/listener/handshakes.h"

#include <openssl/crypto.h>
#include <zstd.h>

#include <stdlib.h>

#define HEADER_SIZE 13 // of a record
#define USER "a very recognisable user"
#define SECRET "a very recognisable name"

typedef struct capture {
    uint8_t bytes[1 << 20];
    size_t length;
} capture;

static void append(capture *to, const uint8_t *bytes, size_t length) {
    assert_true(to->length + length <= sizeof to->bytes);
    memcpy(to->bytes + to->length, bytes, length);
    to->length += length;
}

static bool holds(const capture *seen, const char *text) {
    for (size_t at = 0; at + strlen(text) <= seen->length; at++) {
        if (memcmp(seen->bytes + at, text, strlen(text)) == 0) {
            return true;
        }
    }
    return false;
}

static size_t compressed_size(const capture *seen) {
    static uint8_t packed[2 << 20];
    size_t size = ZSTD_compress(packed, sizeof packed, seen->bytes, seen->length, 9);
    assert_false(ZSTD_isError(size));
    return size;
}

// A peer and a client beside the transport show what the same world looks like in clear.
static void capture_in_clear(scene *s, capture *seen) {
    fixture away;
    fixture_open(&away, NULL);
    qn_client *client = qn_client_create(away.world, &(qn_client_desc){.learn = true});
    qn_peer *peer = qn_peer_create(s->server, NULL);
    for (int tick = 0; qn_client_get_stats(client).state != QN_NET_JOINED; tick++) {
        assert_in_range(tick, 0, 1000);
        step(s);
        qn_datagrams written;
        assert_ok(qn_client_write(client, s->now, &written));
        for (size_t i = 0; i < written.count; i++) {
            assert_ok(qn_peer_read(peer, s->now, written.items[i]));
        }
        assert_ok(qn_peer_write(peer, s->now, &written));
        for (size_t i = 0; i < written.count; i++) {
            append(seen, written.items[i].data, written.items[i].length);
            assert_ok(qn_client_read(client, s->now, written.items[i]));
        }
    }
    qn_peer_destroy(peer);
    qn_client_destroy(client);
    fixture_close(&away);
}

static void eavesdrop(scene *s, bool has_key) {
    static capture plain, payloads, everything;
    plain.length = payloads.length = everything.length = 0;
    for (int i = 0; i < 1000; i++) {
        qn_spawn(s->home.world, QN(Name, {SECRET}), QN(Count, {7}));
    }
    listen_with(s, (qn_transport_desc){.key = has_key ? s->key.text : NULL});
    const relay *spy = add_relay(s);
    const end *only = has_key ? connect_as(s, USER) : connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, has_joined(only))
    assert_ok(qn_transport_leave(only->transport, SECRET));
    RUN_UNTIL(s, s->leaves == 1)

    fixture reader;
    fixture_open(&reader, NULL);
    qn_client *client = qn_client_create(reader.world, &(qn_client_desc){.learn = true});
    for (const relay_record *r = spy->records; r < spy->records + spy->record_count; r++) {
        qn_bytes whole = {r->datagram.bytes, r->datagram.length};
        append(&everything, whole.data, whole.length);
        if (qn_dtls_classify(whole) == DTLS_DATA) {
            append(&payloads, whole.data + HEADER_SIZE, whole.length - HEADER_SIZE);
        }
        // From wherever a datagram of replication's could begin.
        for (size_t at = 0; at < QN_MIN(whole.length, 32); at++) {
            qn_bytes rest = {whole.data + at, whole.length - at};
            assert_refused(&reader, qn_client_read(client, 0, rest), QN_ERROR_INVALID, "refused");
        }
    }
    qn_client_destroy(client);
    fixture_close(&reader);
    assert_false(holds(&everything, USER) || holds(&everything, SECRET));
    assert_true(payloads.length > 20000 && compressed_size(&payloads) >= payloads.length);
    capture_in_clear(s, &plain);
    assert_true(compressed_size(&plain) < plain.length / 2);
}

static void a_relay_sees_nothing_that_it_can_decode_or_compress(void **state) {
    eavesdrop(*state, true);
}

static void without_a_key_it_sees_no_more(void **state) {
    eavesdrop(*state, false);
}

static void altered_replayed_and_reflected_datagrams_change_nothing(void **state) {
    scene *s = *state;
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {0}));
    listen_with_key(s);
    relay *meddler = add_relay(s);
    const end *only = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(only))
    qn_peer *peer = s->event.peer;
    meddler->meddles = true;
    for (int32_t i = 1; i <= 300; i++) {
        qn_set(s->home.world, counter, Count, {i});
        assert_ok(qn_client_send(only->client, QN_SEND_UNRELIABLE, QN(Count, {i})));
        qn_value message;
        RUN_UNTIL(s, qn_peer_receive(peer, &message))
        assert_int_equal(qn_message_as(message, Count)->n, i);
        assert_in_range(count_at(only, counter), i - 1, i);
    }
    qn_net_stats here = qn_peer_get_stats(peer);
    qn_net_stats there = qn_client_get_stats(only->client);
    assert_true(here.datagrams_lost == 0 && there.datagrams_lost == 0 && there.connections == 1);
    assert_true(s->joins == 1 && s->leaves == 0 && stats_of(only).handshakes == 1);
    // The rest were replays of the handshake, which get as far as a cookie or a flight.
    uint64_t ignored = stats_of(only).ignored + qn_transport_get_stats(s->listener).ignored;
    assert_true(meddler->forgeries > 3000 && ignored > meddler->forgeries * 9 / 10);
}

static void a_whole_session_replayed_admits_nobody(void **state) {
    scene *s = *state;
    listen_with_key(s);
    const relay *spy = add_relay(s);
    end *only = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(only))
    disconnect(only);
    RUN_UNTIL(s, s->leaves == 1)
    for (int i = 0, count = spy->record_count; i < count; i++) {
        const udp_datagram *old = &spy->records[i].datagram;
        if (spy->records[i].is_up) {
            qn_udp_send(&spy->lanes[0].back, NULL, (qn_bytes){old->bytes, old->length});
            step(s);
        }
    }
    assert_int_equal(qn_transport_get_stats(s->listener).handshakes, 2);
    assert_int_equal(s->joins, 1);
}

static void an_altered_handshake_only_delays_a_client(void **state) {
    scene *s = *state;
    listen_with_key(s);
    relay *meddler = add_relay(s);
    meddler->spoils_one_in = 5;
    for (int i = 1; i <= 4; i++) {
        const end *added = connect_as(s, "ann");
        RUN_UNTIL(s, has_joined(added))
        assert_true(s->joins == i && strcmp(s->user, "ann") == 0);
    }
    assert_true(meddler->forgeries > 5);
}

static void an_unproven_address_costs_no_state_and_gets_fewer_bytes_than_it_sent(void **state) {
    scene *s = *state;
    listen_with_key(s);
    bare caller;
    bare_open(&caller, s, 1);
    secure_link *other = bare_add_link(&caller, s, 2);
    qn_udp_link_send_flight(caller.link);
    udp_datagram answer;
    udp_route from;
    RUN_UNTIL(s, qn_udp_receive(&caller.link->socket, &answer, &from) == UDP_RECEIVED)
    qn_udp_link_shake(caller.link, (qn_bytes){answer.bytes, answer.length}, &(bool){false});
    size_t before = s->home.allocator.live_bytes;

    // Another address has the first's cookie, and sends ever shorter hellos that are still whole.
    udp_datagram hello = caller.link->flight;
    int answers = 0;
    for (; hello.length > 2 * HEADER_SIZE; hello.length--) {
        hello.bytes[HEADER_SIZE - 1] = (uint8_t)(hello.length - HEADER_SIZE);
        hello.bytes[HEADER_SIZE + 11] = (uint8_t)(hello.length - HEADER_SIZE - 12);
        qn_udp_send(&other->socket, &other->route, (qn_bytes){hello.bytes, hello.length});
        assert_ok(qn_transport_receive(s->listener, s->now));
        for (; qn_udp_receive(&other->socket, &answer, &from) == UDP_RECEIVED; answers++) {
            assert_true(answer.length <= hello.length);
        }
    }
    assert_true(answers > 20 && s->home.allocator.live_bytes == before);

    // Nor is the cookie good for ever at its own.
    s->now += 31;
    qn_udp_link_send_flight(caller.link);
    RUN_UNTIL(s, qn_udp_receive(&caller.link->socket, &answer, &from) == UDP_RECEIVED)
    assert_int_equal(qn_transport_get_stats(s->listener).handshakes, 0);
    bare_end_link(other);
    bare_close(&caller);
}

static void a_stranger_s_bytes_get_no_answer(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    bare stranger;
    bare_open(&stranger, s, 1);
    static uint8_t junk[5000];
    random_source random = {1};
    for (size_t i = 0; i < 2000; i++) {
        for (size_t at = 0; at < 64; at++) {
            junk[at] = (uint8_t)random_bits(&random);
        }
        if (i % 2 == 0) {
            memcpy(junk, (uint8_t[]){(uint8_t)(20 + i / 2 % 4), 0xFE, 0xFD, 0, i % 3 == 0}, 5);
        }
        qn_bytes sent = {junk, i % 100 == 0 ? sizeof junk : i % 100 - 1};
        qn_udp_send(&stranger.link->socket, &stranger.link->route, sent);
        assert_ok(qn_transport_receive(s->listener, 0));
    }
    RUN_UNTIL(s, qn_transport_get_stats(s->listener).ignored == 2000)
    assert_contains(qn_transport_get_stats(s->listener).reason, "an earlier version of Quoin");
    assert_int_equal(qn_udp_receive(&stranger.link->socket, &(udp_datagram){0}, &(udp_route){0}),
                     UDP_EMPTY);
    bare_close(&stranger);
}

static void bad_bytes_from_a_seat_end_that_link_alone(void **state) {
    scene *s = *state;
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {1}));
    listen_with(s, (qn_transport_desc){0});
    const end *honest = connect_with(s, (qn_transport_desc){0});
    bare rogue;
    bare_open(&rogue, s, 1);
    bare_shake(&rogue, s);
    assert_int_equal(bare_greet(&rogue, s, FRAME_VERSION, 1).kind, FRAME_WELCOME);
    RUN_UNTIL(s, s->joins == 2)
    qn_bytes junk = {(const uint8_t *)"abc", 3};
    qn_udp_link_send(rogue.link, &(link_frame){.kind = FRAME_DATAGRAM, .datagram = junk});
    qn_set(s->home.world, counter, Count, {2});
    RUN_UNTIL(s, s->leaves == 1 && count_at(honest, counter) == 2)
    assert_string_equal(s->reason, "a datagram is refused: it is not of Quoin's protocol");
    bare_close(&rogue);
}

// Each proves its address, and then goes no further.
static void flood_once(bare *flooder, const scene *s, secure_link **links, size_t count) {
    for (size_t i = 0; i < count; i++) {
        udp_datagram cookie;
        if (links[i] == NULL) {
            links[i] = bare_add_link(flooder, s, 2);
        } else if (qn_udp_receive(&links[i]->socket, &cookie, &(udp_route){0}) == UDP_RECEIVED &&
                   cookie.length < 64) {
            qn_udp_link_shake(links[i], (qn_bytes){cookie.bytes, cookie.length}, &(bool){false});
        }
        qn_udp_link_send_flight(links[i]);
    }
}

static void a_flood_of_handshakes_is_bounded_and_keeps_nobody_out(void **state) {
    scene *s = *state;
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {0}));
    listen_with_key(s);
    const end *joined = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(joined))
    bare flooder;
    bare_open(&flooder, s, 2);
    secure_link *links[HANDSHAKES_MOST + 40] = {0};
    const end *newcomer = NULL;
    size_t before = s->home.allocator.live_bytes;
    for (int32_t tick = 1; tick <= 80; tick++) {
        uint64_t begun = qn_transport_get_stats(s->listener).handshakes;
        flood_once(&flooder, s, links, COUNT_OF(links));
        qn_set(s->home.world, counter, Count, {tick});
        step(s);
        qn_transport_stats stats = qn_transport_get_stats(s->listener);
        assert_true(stats.pending <= HANDSHAKES_MOST && stats.handshakes - begun <= 16);
        assert_in_range(count_at(joined, counter), tick - 1, tick);
        if (newcomer == NULL && stats.pending == HANDSHAKES_MOST) {
            assert_in_range(s->home.allocator.live_bytes - before, 0, HANDSHAKES_MOST * 2048);
            newcomer = connect_as(s, "bob");
        }
    }
    assert_true(newcomer != NULL && has_joined(newcomer) && stats_of(newcomer).handshakes == 1);
    assert_in_range(qn_transport_get_stats(s->listener).handshakes, 0, 3 * HANDSHAKES_MOST);
    run_for(s, 16);
    assert_true(qn_transport_get_stats(s->listener).pending == 0 && s->leaves == 0);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        bare_end_link(links[i]);
    }
    bare_close(&flooder);
}

// Its hellos come before the newcomer's in every receive.
static void one_host_cannot_use_up_the_hellos_of_a_receive(void **state) {
    scene *s = *state;
    listen_with_key(s);
    bare flooder;
    bare_open(&flooder, s, 2);
    const end *newcomer = connect_as(s, "bob");
    for (int tick = 0; tick < 12; tick++) {
        assert_ok(qn_transport_receive(s->listener, s->now));
        for (int i = 0; i < 260; i++) {
            qn_udp_link_send_flight(flooder.link);
        }
        assert_ok(qn_transport_receive(newcomer->transport, s->now));
    }
    assert_int_equal(stats_of(newcomer).state, QN_TRANSPORT_OPEN);
    bare_close(&flooder);
}

static void one_host_cannot_begin_all_the_handshakes_of_a_receive(void **state) {
    scene *s = *state;
    listen_with_key(s);
    bare flooder;
    bare_open(&flooder, s, 2);
    secure_link *links[64] = {0};
    flood_once(&flooder, s, links, COUNT_OF(links));
    const end *newcomer = connect_as(s, "bob");
    for (int tick = 0; tick < 4; tick++) {
        assert_ok(qn_transport_receive(s->listener, s->now));
        flood_once(&flooder, s, links, COUNT_OF(links));
        assert_ok(qn_transport_receive(newcomer->transport, s->now));
    }
    for (int tick = 0; tick < 8; tick++) {
        assert_ok(qn_transport_receive(s->listener, s->now));
        assert_ok(qn_transport_receive(newcomer->transport, s->now));
    }
    assert_int_equal(stats_of(newcomer).state, QN_TRANSPORT_OPEN);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        bare_end_link(links[i]);
    }
    bare_close(&flooder);
}

static void all_the_networks_of_an_ipv6_site_count_as_one_host(void **state) {
    (void)state;
    const udp_host own = {{0x20, 0x01, 0x0D, 0xB8, 0, 1}};
    assert_true(qn_udp_are_siblings(&own, &(udp_host){{0x20, 0x01, 0x0D, 0xB8, 0, 1, 9, 9}}));
    assert_false(qn_udp_are_siblings(&own, &(udp_host){{0x20, 0x01, 0x0D, 0xB8, 0, 2}}));
}

static size_t openssl_bytes; // asked for, whether freed since or not

static void *count_malloc(size_t size, const char *file, int line) {
    (void)file;
    (void)line;
    openssl_bytes += size;
    return malloc(size);
}

// OpenSSL sets a record of the next epoch aside.
static void send_early_records(scene *s, const secure_link *link, uint8_t first, uint8_t count) {
    for (uint8_t number = first; number < first + count; number++) {
        const uint8_t record[HEADER_SIZE + 40] = {22, 0xFE, 0xFD, 0, 1, [10] = number, [12] = 40};
        qn_udp_send(&link->socket, &link->route, (qn_bytes){record, sizeof record});
    }
    run_for(s, 0.1);
}

static void records_that_come_too_early_take_little_of_openssl_s_memory(void **state) {
    scene *s = *state;
    listen_with_key(s);
    bare caller;
    bare_open(&caller, s, 2);
    while (qn_transport_get_stats(s->listener).pending == 0) {
        flood_once(&caller, s, &caller.link, 1);
        step(s);
    }
    send_early_records(s, caller.link, 1, 5);
    size_t before = openssl_bytes;
    send_early_records(s, caller.link, 6, 80);
    assert_true(before > 0);
    assert_int_equal(openssl_bytes - before, 0);
    bare_close(&caller);
}

int main(void) {
    CRYPTO_set_mem_functions(count_malloc, NULL, NULL);
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_relay_sees_nothing_that_it_can_decode_or_compress),
        SCENE_TEST(without_a_key_it_sees_no_more),
        SCENE_TEST(altered_replayed_and_reflected_datagrams_change_nothing),
        SCENE_TEST(a_whole_session_replayed_admits_nobody),
        SCENE_TEST(an_altered_handshake_only_delays_a_client),
        SCENE_TEST(an_unproven_address_costs_no_state_and_gets_fewer_bytes_than_it_sent),
        SCENE_TEST(a_stranger_s_bytes_get_no_answer),
        SCENE_TEST(bad_bytes_from_a_seat_end_that_link_alone),
        SCENE_TEST(a_flood_of_handshakes_is_bounded_and_keeps_nobody_out),
        SCENE_TEST(one_host_cannot_use_up_the_hellos_of_a_receive),
        SCENE_TEST(one_host_cannot_begin_all_the_handshakes_of_a_receive),
        cmocka_unit_test(all_the_networks_of_an_ipv6_site_count_as_one_host),
        SCENE_TEST(records_that_come_too_early_take_little_of_openssl_s_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
