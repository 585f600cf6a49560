// Tokens and keys as text, and what a listener's port may be sent, in clear and inside DTLS.
#include "fuzz.h"

#include "transport/bare.h"
#include "transport/token/printable.h"

#include <stdlib.h>

// A ticket opens only as it was made.
static void open_altered(fixture *test, const qn_secret *key_text, qn_bytes input) {
    qn_secret token;
    token_key key;
    token_pass pass;
    assert_ok(
        qn_token_make(test->world, &(qn_token_desc){.key = key_text->text, .user = "a"}, &token));
    assert_true(qn_token_read_key(test->world, (secret_source){.text = key_text->text}, &key));
    assert_true(qn_token_read_pass(test->world, (secret_source){.text = token.text}, &pass));
    bool is_altered = false;
    for (size_t i = 0; i < QN_MIN(input.length, sizeof pass.ticket); i++) {
        pass.ticket[i] ^= input.data[i];
        is_altered |= input.data[i] != 0;
    }
    token_claims claims;
    token_key shared;
    assert_int_equal(qn_token_open(&key, pass.ticket, &claims, &shared), !is_altered);
}

// A key, a token, a user, and what to alter a genuine ticket by.
bool fuzz_token(qn_bytes input) {
    fixture test;
    fixture_open(&test, NULL);
    char *key = fuzz_take_text(&input);
    char *token = fuzz_take_text(&input);
    char *user = fuzz_take_text(&input);
    qn_secret made;
    token_pass pass;
    fuzz_begin(&test);
    qn_status status = qn_token_make(test.world, &(qn_token_desc){.key = key, .user = user}, &made);
    bool accepted = fuzz_end(&test, status == QN_OK);
    if (accepted) {
        token_key bytes;
        token_key shared;
        token_claims claims;
        assert_true(qn_token_read_key(test.world, (secret_source){.text = key}, &bytes));
        assert_true(qn_token_read_pass(test.world, (secret_source){.text = made.text}, &pass));
        assert_true(qn_token_open(&bytes, pass.ticket, &claims, &shared));
        assert_string_equal(claims.user, user);
        assert_memory_equal(&shared, &pass.shared, sizeof shared);
    }
    fuzz_begin(&test);
    accepted |=
        fuzz_end(&test, qn_token_read_pass(test.world, (secret_source){.text = token}, &pass));
    assert_ok(qn_key_make(test.world, &made));
    open_altered(&test, &made, input);
    free(key);
    free(token);
    free(user);
    fixture_close(&test);
    return accepted;
}

typedef enum action {
    SEND_RAW,    // the bytes
    SEND_SEALED, // the bytes, inside DTLS
    SEND_FLIGHT, // the handshake's, altered by the bytes
    CARRY_ON,    // with the handshake, by the answers so far
    GREET,
    FORGE_UP,   // the bytes, from the honest client's address
    FORGE_DOWN, // the same from the listener's
    WAIT,
    ACTIONS
} action;

static void carry_on(secure_link *link) {
    udp_datagram answer;
    while (qn_udp_receive(&link->socket, &answer, &(udp_route){0}) == UDP_RECEIVED) {
        qn_bytes bytes = {answer.bytes, answer.length};
        if (link->is_secure || link->dtls.ssl == NULL ||
            qn_dtls_classify(bytes) != DTLS_HANDSHAKE) {
            continue;
        }
        if (qn_udp_link_shake(link, bytes, &(bool){false}) == DTLS_FAILED) {
            qn_dtls_close(&link->dtls);
        }
    }
    qn_udp_link_send_flight(link);
}

static void act(scene *s, secure_link *link, action chosen, qn_bytes bytes) {
    udp_datagram made = link->flight;
    const relay_lane *lane = &s->relay->lanes[0];
    if (chosen == SEND_RAW) {
        qn_udp_send(&link->socket, &link->route, bytes);
    } else if (chosen == SEND_SEALED && link->is_secure && bytes.length > 0) {
        assert_true(qn_dtls_seal(&link->dtls, bytes, &made));
        qn_udp_send(&link->socket, &link->route, (qn_bytes){made.bytes, made.length});
    } else if (chosen == SEND_FLIGHT) {
        for (size_t i = 0; i < QN_MIN(bytes.length, made.length); i++) {
            made.bytes[i] ^= bytes.data[i];
        }
        qn_udp_send(&link->socket, &link->route, (qn_bytes){made.bytes, made.length});
    } else if (chosen == CARRY_ON) {
        carry_on(link);
    } else if (chosen == GREET && link->is_secure) {
        qn_udp_link_send(link, &(link_frame){.kind = FRAME_GREETING, .version = FRAME_VERSION});
    } else if (chosen == FORGE_UP || chosen == FORGE_DOWN) {
        qn_udp_send(chosen == FORGE_UP ? &lane->back : &s->relay->front, &lane->client, bytes);
    } else if (chosen == WAIT) {
        run_for(s, 0.2);
    }
}

// A series of actions, each a byte, a length and so many bytes, beside a client that has joined.
bool fuzz_listener(qn_bytes input) {
    scene *s = NULL;
    scene_set_up((void **)&s);
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {1}));
    listen_with(s, (qn_transport_desc){.peer.timeout = 1});
    add_relay(s);
    const end *honest = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, has_joined(honest))
    bare stranger;
    bare_open(&stranger, s, 1);
    for (int count = 0; input.length > 0 && count < 64; count++) {
        action chosen = (action)(fuzz_take_byte(&input) % ACTIONS);
        size_t length = fuzz_take_byte(&input);
        qn_bytes bytes = fuzz_take(&input, length);
        act(s, stranger.link, chosen, bytes);
        free((void *)bytes.data);
        step(s);
        assert_true(qn_printable_check(s->reason));
        assert_true(qn_printable_check(qn_transport_get_stats(s->listener).reason));
    }
    qn_set(s->home.world, counter, Count, {2});
    RUN_UNTIL(s, count_at(honest, counter) == 2)
    assert_int_equal(stats_of(honest).handshakes, 1);
    bool was_seated = s->joins > 1;
    bare_close(&stranger);
    scene_tear_down((void **)&s);
    return was_seated;
}
