// Keys, tokens, and who gets in.
#define _POSIX_C_SOURCE 200809L

#include "bare.h"

#include "sdk/bytes.h"
#include "support/folder.h"
#include "transport/listener/ledger.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

static time_t days_ahead;

// This takes the place of the C library's, so that tokens expire without a wait.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): its name is reserved
time_t time(time_t *result) {
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    time_t seconds = now.tv_sec + days_ahead * 24 * 60 * 60;
    if (result != NULL) {
        *result = seconds;
    }
    return seconds;
}

static void the_holder_of_a_token_is_admitted_under_its_name(void **state) {
    scene *s = *state;
    qn_entity counter = qn_spawn(s->home.world, QN(Count, {1}));
    listen_with_key(s);
    const char *longest = "Zoë 56789012345678901234567890123456789012345678901234567890123";
    assert_int_equal(strlen(longest), QN_MAX_USER);
    const end *only = connect_as(s, longest);
    RUN_UNTIL(s, count_at(only, counter) == 1)
    assert_string_equal(s->user, longest);
    qn_caller caller = qn_transport_caller(s->listener, s->event.peer);
    (void)snprintf(s->address, sizeof s->address, "127.0.0.1:%u",
                   qn_transport_port(only->transport));
    assert_string_equal(caller.user, longest);
    assert_string_equal(caller.address, s->address);
    assert_null(qn_transport_caller(only->transport, s->event.peer).user);
}

// Such a refusal could be forged, so they go on trying, but slowly.
static void a_wrong_token_or_none_is_refused_and_learns_nothing(void **state) {
    scene *s = *state;
    listen_with_key(s);
    const end *empty_handed = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, stats_of(empty_handed).refused == 1)
    assert_contains(stats_of(empty_handed).reason, "admits only those who have a token");
    assert_contains(qn_transport_get_stats(s->listener).reason, "it has no token");
    assert_ok(qn_key_make(s->home.world, &s->key));
    const end *stranger = connect_as(s, "eve");
    run_for(s, 60);
    assert_contains(stats_of(stranger).reason, "does not have the key");
    assert_in_range(stats_of(stranger).handshakes, 10, 25);
    assert_int_equal(s->joins, 0);
    assert_int_equal(qn_client_get_stats(stranger->client).datagrams_received, 0);
}

static void a_client_with_a_token_joins_no_server_without_the_key(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    const end *only = connect_as(s, "ann");
    RUN_UNTIL(s, stats_of(only).refused == 2)
    assert_contains(qn_transport_get_stats(s->listener).reason, "the server has no key");
    assert_int_equal(s->joins, 0);
}

// The ticket is all that an observer sees of a token.
static void a_ticket_without_its_secret_neither_admits_nor_spends_the_token(void **state) {
    scene *s = *state;
    listen_with_key(s);
    qn_secret token = token_for(s, "ann");
    bare thief;
    bare_open(&thief, s, 1);
    thief.end.dtls.has_secret = true;
    assert_true(qn_token_read_pass(s->home.world, (secret_source){.text = token.text},
                                   &thief.end.dtls.pass));
    thief.end.dtls.pass.shared.bytes[0] ^= 1;
    for (int round = 0; round < 10; round++) {
        qn_udp_link_send_flight(thief.link);
        run_for(s, 0.05);
        udp_datagram answer;
        while (qn_udp_receive(&thief.link->socket, &answer, &(udp_route){0}) == UDP_RECEIVED) {
            qn_bytes bytes = {answer.bytes, answer.length};
            assert_int_equal(qn_udp_link_shake(thief.link, bytes, &(bool){false}), DTLS_WAITING);
        }
    }
    assert_true(thief.link->flight.length > 2 * TOKEN_TICKET_SIZE);
    bare_close(&thief);
    assert_int_equal(s->joins, 0);
    const end *owner = connect_with(s, (qn_transport_desc){.token = token.text});
    RUN_UNTIL(s, has_joined(owner))
}

static void an_expired_or_used_token_is_refused_for_good(void **state) {
    scene *s = *state;
    listen_with_key(s);
    qn_secret token;
    qn_token_desc old = {.key = s->key.text, .user = "bob", .issued = time(NULL) - 62};
    assert_ok(qn_token_make(s->home.world, &old, &token));
    const end *late = connect_with(s, (qn_transport_desc){.token = token.text});
    RUN_UNTIL(s, has_ended(late))
    assert_string_equal(stats_of(late).reason, "the token has expired");

    token = token_for(s, "ann");
    end *first = connect_with(s, (qn_transport_desc){.token = token.text});
    RUN_UNTIL(s, has_joined(first))
    for (int leaves = 0; leaves < 2; leaves++) {
        const end *second = connect_with(s, (qn_transport_desc){.token = token.text});
        RUN_UNTIL(s, has_ended(second))
        assert_string_equal(stats_of(second).reason, "the token has been used");
        assert_true(s->joins == 1 && s->leaves == leaves);
        disconnect(first);
    }
    run_for(s, 10);
    assert_int_equal(stats_of(late).handshakes, 1);
}

static void once_its_token_has_expired_a_client_can_resume_but_not_join_again(void **state) {
    scene *s = *state;
    listen_with_key(s);
    relay *router = add_relay(s);
    const end *only = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(only))
    days_ahead++;
    relay_forget_lanes(router);
    RUN_UNTIL(s, stats_of(only).resumed == 1)
    assert_ok(qn_transport_drop(s->listener, s->event.peer));
    RUN_UNTIL(s, has_ended(only))
    assert_string_equal(stats_of(only).reason, "the token has expired");
    assert_int_equal(s->joins, 1);
}

static void spent_tokens_are_forgotten_once_they_have_expired_and_no_sooner(void **state) {
    scene *s = *state;
    static ledger book;
    const client_id spender = {{1}};
    const client_id other = {{2}};
    for (int64_t second = 1000; second < 3000; second++) {
        book.today = second;
        assert_false(qn_ledger_is_full(&book));
        token_claims claims = {.serial = (uint64_t)second, .expires = second + 100};
        assert_true(qn_ledger_spend(s->home.world, &book, &claims, &spender));
        assert_null(qn_ledger_check(&book, &claims, &spender));
        int64_t oldest = second < 1100 ? 1000 : second - 100;
        claims = (token_claims){.serial = (uint64_t)oldest, .expires = oldest + 100};
        assert_string_equal(qn_ledger_check(&book, &claims, &other), "the token has been used");
        assert_in_range(book.tokens.count, 1, 210);
    }
    book.today = 1000;
    token_claims forgotten = {.serial = 1000, .expires = 1100};
    assert_string_equal(qn_ledger_check(&book, &forgotten, &other), "the token has expired");
    qn_ledger_clear(s->home.world, &book);
}

static void a_clock_that_was_wrong_for_a_while_locks_nobody_out(void **state) {
    scene *s = *state;
    listen_with_key(s);
    qn_secret token = token_for(s, "ann");
    days_ahead += 365;
    const end *first = connect_with(s, (qn_transport_desc){.token = token.text});
    RUN_UNTIL(s, has_ended(first))
    days_ahead -= 365;
    const end *second = connect_as(s, "bob");
    RUN_UNTIL(s, has_joined(second) || has_ended(second))
    assert_string_equal(stats_of(second).reason, "");
}

// As docs/internals/transport.md says, but counting its nonces.
static qn_secret token_of_another_backend(const scene *s, const char *user, uint8_t count) {
    uint8_t key[32];
    uint8_t sealing[32];
    uint8_t claims[72] = {0};
    uint8_t token[100 + 32 + SHA256_DIGEST_LENGTH] = {[11] = count};
    assert_true(qn_hex_read(s->key.text + strlen("quoin-key-"), 64, key, sizeof key));
    qn_store_little(claims, (uint64_t)time(NULL) + 3600, 8);
    memcpy(claims + 8, user, strlen(user) + 1);
    HMAC(EVP_sha256(), key, 32, (const uint8_t *)"quoin ticket 1", 14, sealing, NULL);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int length = 0;
    assert_true(EVP_EncryptInit(cipher, EVP_chacha20_poly1305(), sealing, token) &&
                EVP_EncryptUpdate(cipher, token + 12, &length, claims, sizeof claims) &&
                EVP_EncryptFinal(cipher, token + 84, &length) &&
                EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, 16, token + 84));
    EVP_CIPHER_CTX_free(cipher);
    HMAC(EVP_sha256(), key, 32, token, 100, token + 100, NULL);
    SHA256(token, 132, token + 132);
    qn_secret spelled = {"quoin-token-"};
    qn_hex_write(token, 136, spelled.text + strlen(spelled.text));
    return spelled;
}

static void tokens_that_follow_the_format_admit_each_its_holder(void **state) {
    scene *s = *state;
    listen_with_key(s);
    const char *users[] = {"ann", "bob"};
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        qn_secret token = token_of_another_backend(s, users[i], (uint8_t)i);
        const end *added = connect_with(s, (qn_transport_desc){.token = token.text});
        RUN_UNTIL(s, has_joined(added) || has_ended(added))
        assert_string_equal(s->user, users[i]);
    }
}

typedef struct doorman {
    scene *scene;
    int questions;
    int releases;
} doorman;

// A second client of one user takes the place of the first.
static const char *keep_door(const qn_caller *caller, void *context) {
    doorman *man = context;
    scene *s = man->scene;
    man->questions++;
    assert_contains(caller->address, "127.0.0.1:");
    assert_refused(&s->home, qn_transport_send(s->listener, s->now), QN_ERROR_STATE, "a hook");
    if (s->joins > 0 && strcmp(caller->user, s->user) == 0) {
        assert_ok(qn_transport_dismiss(s->listener, s->event.peer, "logged in elsewhere"));
    }
    return strcmp(caller->user, "eve") == 0 ? "eve is banned" : NULL;
}

static void release_doorman(void *context) {
    ((doorman *)context)->releases++;
}

static void a_hook_refuses_and_dismisses(void **state) {
    scene *s = *state;
    static doorman man;
    man.scene = s;
    qn_lossy_desc bad = {.loss = 0.3, .repeats = 0.3, .jitter = 0.05};
    qn_transport_desc desc = {.address = "x",
                              .key = s->key.text,
                              .lossy = &bad,
                              .refuse = keep_door,
                              .context = &man,
                              .release = release_doorman};
    assert_null(qn_transport_listen(s->home.world, s->server, &desc));
    assert_reported(&s->home, QN_ERROR_INVALID, "no address");
    desc.address = "0";
    listen_with(s, desc);
    const end *eve = connect_as(s, "eve");
    RUN_UNTIL(s, has_ended(eve))
    assert_string_equal(stats_of(eve).reason, "eve is banned");
    const end *first = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(first))
    const end *second = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(second) && has_ended(first))
    assert_string_equal(stats_of(first).reason, "logged in elsewhere");
    assert_true(man.questions == 3 && s->joins == 2 && s->leaves == 1 && man.releases == 0);
    qn_transport_destroy(s->listener);
    s->listener = NULL;
    assert_int_equal(man.releases, 1);
}

static void a_dismissed_client_hears_why_even_if_the_farewell_is_lost(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    relay *router = add_relay(s);
    const end *only = connect_with(s, (qn_transport_desc){0});
    RUN_UNTIL(s, has_joined(only))
    router->cuts_down = true;
    assert_ok(qn_transport_dismiss(s->listener, s->event.peer, "cheating"));
    run_for(s, 1);
    assert_string_equal(s->reason, "cheating");
    assert_false(has_ended(only));
    router->cuts_down = false;
    RUN_UNTIL(s, has_ended(only))
    assert_string_equal(stats_of(only).reason, "cheating");
    assert_true(s->joins == 1 && qn_client_get_stats(only->client).state == QN_NET_CLOSED);
}

static void a_client_that_has_just_left_can_still_be_dismissed(void **state) {
    scene *s = *state;
    listen_with_key(s);
    const end *only = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(only))
    assert_ok(qn_transport_drop(s->listener, s->event.peer));
    RUN_UNTIL(s, s->leaves == 1)
    assert_ok(qn_transport_dismiss(s->listener, s->event.peer, "cheating"));
    RUN_UNTIL(s, has_ended(only) || s->joins == 2)
    assert_string_equal(stats_of(only).reason, "cheating");
}

// A game that keeps its players by user would otherwise remove the one that has just come.
static void the_user_that_is_replaced_leaves_before_the_new_one_joins(void **state) {
    scene *s = *state;
    static doorman man;
    man.scene = s;
    listen_with(s, (qn_transport_desc){.key = s->key.text, .refuse = keep_door, .context = &man});
    end *in_first_seat = connect_as(s, "bob");
    RUN_UNTIL(s, s->joins == 1)
    connect_as(s, "ann");
    RUN_UNTIL(s, s->joins == 2)
    qn_transport_event replaced = s->event;
    disconnect(in_first_seat);
    run_for(s, 0.1);
    s->event = replaced;
    memcpy(s->user, "ann", sizeof "ann");
    connect_as(s, "ann");
    RUN_UNTIL(s, s->joins == 3)
    assert_true(s->leaves == 2 && s->event.joined && s->event.seat < replaced.seat);
}

static void a_client_that_comes_and_goes_never_has_two_seats(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    bare restless;
    bare_open(&restless, s, 1);
    bare_shake(&restless, s);
    secure_link *links[4] = {restless.link};
    for (size_t i = 1; i < COUNT_OF(links); i++) {
        restless.link = links[i] = bare_add_link(&restless, s, 1);
        bare_shake(&restless, s);
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        qn_udp_link_send(links[i], &(link_frame){.kind = FRAME_GREETING, .version = FRAME_VERSION});
        qn_udp_link_say_farewell(links[i], "", true);
    }
    run_for(s, 0.1);
    assert_true(s->joins == 1 && s->leaves == 1);
    assert_int_equal(bare_greet(&restless, s, FRAME_VERSION, 0).kind, FRAME_WELCOME);
    for (size_t i = 0; i + 1 < COUNT_OF(links); i++) {
        bare_end_link(links[i]);
    }
    bare_close(&restless);
}

static void a_reason_is_cut_and_made_printable(void **state) {
    scene *s = *state;
    listen_with_key(s);
    end *only = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(only))
    char reason[300] = "a\nb\x1b[2J\xff!";
    for (size_t at = strlen(reason); at < 290; at += 2) {
        memcpy(reason + at, "é", sizeof "é");
    }
    assert_ok(qn_transport_leave(only->transport, reason));
    RUN_UNTIL(s, s->leaves == 1)
    assert_contains(s->reason, "a?b?[2J?!éé");
    assert_int_equal(strlen(s->reason), QN_MAX_REASON - 1);

    // With a new token, the same client goes on.
    disconnect(only);
    qn_secret token = token_for(s, "ann");
    qn_transport_desc again = {.address = s->address, .token = token.text};
    only->transport = qn_transport_connect(only->test.world, only->client, &again);
    RUN_UNTIL(s, has_joined(only))
}

static void a_listener_that_leaves_tells_all_who_are_there_or_come(void **state) {
    scene *s = *state;
    listen_with_key(s);
    const end *first = connect_as(s, "ann");
    RUN_UNTIL(s, has_joined(first))
    assert_ok(qn_transport_leave(s->listener, "the match is over"));
    const end *second = connect_as(s, "bob");
    RUN_UNTIL(s, has_ended(first) && has_ended(second))
    assert_string_equal(stats_of(first).reason, "the match is over");
    assert_string_equal(stats_of(second).reason, "the match is over");
    assert_true(s->joins == 1 && s->leaves == 1);
}

static void a_client_of_another_version_is_told_so(void **state) {
    scene *s = *state;
    listen_with(s, (qn_transport_desc){0});
    bare other;
    bare_open(&other, s, 1);
    bare_shake(&other, s);
    link_frame answer = bare_greet(&other, s, FRAME_VERSION + 1, 1);
    assert_true(answer.kind == FRAME_FAREWELL && answer.is_final && s->joins == 0);
    assert_contains((const char *)answer.reason.data, "different versions");
    bare_close(&other);
}

static void assert_key_file_works(scene *s, const char *path) {
    qn_secret token;
    assert_ok(
        qn_token_make(s->home.world, &(qn_token_desc){.key_file = path, .user = "a"}, &token));
    end *only = connect_with(s, (qn_transport_desc){.token = token.text});
    RUN_UNTIL(s, has_joined(only))
}

static void secrets_are_kept_in_private_files_and_read_as_editors_save_them(void **state) {
    scene *s = *state;
    qn_world *world = s->home.world;
    assert_ok(qn_secret_save(world, "server.key", s->key.text));
    struct stat found;
    assert_true(stat("server.key", &found) == 0 && (found.st_mode & 0777) == 0600);
    qn_secret token = token_for(s, "ann");
    assert_refused(&s->home, qn_secret_save(world, "server.key", token.text), QN_ERROR_CONFLICT,
                   "server.key exists");
    assert_ok(qn_secret_save(world, "ann.token", token.text));
    listen_with(s, (qn_transport_desc){.key_file = "server.key"});
    const end *only = connect_with(s, (qn_transport_desc){.token_file = "ann.token"});
    RUN_UNTIL(s, has_joined(only))

    char text[400];
    (void)snprintf(text, sizeof text, "\xEF\xBB\xBF %s\r\n\r\n", s->key.text);
    write_file("marked.key", text);
    assert_key_file_works(s, "marked.key");
    FILE *wide = fopen("wide.key", "wb");
    assert_true(wide != NULL && fputs("\xFF\xFE", wide) >= 0);
    for (const char *c = text + 3; *c != '\0'; c++) {
        assert_int_equal(fwrite((char[]){*c, 0}, 1, 2, wide), 2);
    }
    assert_int_equal(fclose(wide), 0);
    assert_key_file_works(s, "wide.key");
}

static void bad_secrets_are_refused_without_being_shown(void **state) {
    scene *s = *state;
    qn_world *world = s->home.world;
    const char *key = s->key.text;
    qn_secret token = token_for(s, "ann");
    qn_secret cut = s->key;
    cut.text[60] = '\0';
    write_file("cut.key", cut.text);
    const struct {
        qn_token_desc desc;
        qn_status status;
        const char *part;
    } cases[] = {
        {{.user = "a"}, QN_ERROR_INVALID, "give one of key and key_file"},
        {{.key = cut.text, .user = "a"}, QN_ERROR_INVALID, "cut short"},
        {{.key = key + 1, .user = "a"}, QN_ERROR_INVALID, "does not begin"},
        {{.key = token.text, .user = "a"}, QN_ERROR_INVALID, "it is a token"},
        {{.key_file = "cut.key", .user = "a"}, QN_ERROR_INVALID, "cut.key holds no key"},
        {{.key_file = "absent", .user = "a"}, QN_ERROR_IO, "cannot read a key from absent"},
        {{.key_file = ".", .user = "a"}, QN_ERROR_IO, "cannot read a key from ."},
        {{.key_file = key, .user = "a"}, QN_ERROR_INVALID, "a key itself was given"},
        {{.key = key}, QN_ERROR_INVALID, "1 to 64 bytes"},
        {{.key = key, .user = "a\nb"}, QN_ERROR_INVALID, "control characters"},
        {{.key = key, .user = key}, QN_ERROR_LIMIT, "1 to 64 bytes"},
        {{.key = key, .user = "a", .seconds = -1}, QN_ERROR_INVALID, "seconds"},
        {{.key = key, .user = "a", .seconds = NAN}, QN_ERROR_INVALID, "seconds"},
        {{.key = key, .user = "a", .issued = time(NULL) * 1000}, QN_ERROR_INVALID, "since 1970"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(&s->home, qn_token_make(world, &cases[i].desc, &(qn_secret){{0}}),
                       cases[i].status, cases[i].part);
        assert_null(strstr(qn_last_error(world)->message, cut.text + 40));
    }
    qn_client *client = qn_client_create(world, NULL);
    for (size_t at = strlen("quoin-token-"); at < strlen(token.text); at += 7) {
        qn_secret damaged = token;
        damaged.text[at] = token.text[at] == '0' ? '1' : '0';
        qn_transport_desc desc = {.address = "0", .token = damaged.text};
        assert_null(qn_transport_connect(world, client, &desc));
        assert_reported(&s->home, QN_ERROR_INVALID, "the token is damaged");
    }
    qn_client_destroy(client);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(the_holder_of_a_token_is_admitted_under_its_name),
        SCENE_TEST(a_wrong_token_or_none_is_refused_and_learns_nothing),
        SCENE_TEST(a_client_with_a_token_joins_no_server_without_the_key),
        SCENE_TEST(a_ticket_without_its_secret_neither_admits_nor_spends_the_token),
        SCENE_TEST(an_expired_or_used_token_is_refused_for_good),
        SCENE_TEST(once_its_token_has_expired_a_client_can_resume_but_not_join_again),
        SCENE_TEST(spent_tokens_are_forgotten_once_they_have_expired_and_no_sooner),
        SCENE_TEST(a_clock_that_was_wrong_for_a_while_locks_nobody_out),
        SCENE_TEST(tokens_that_follow_the_format_admit_each_its_holder),
        SCENE_TEST(a_hook_refuses_and_dismisses),
        SCENE_TEST(a_dismissed_client_hears_why_even_if_the_farewell_is_lost),
        SCENE_TEST(a_client_that_has_just_left_can_still_be_dismissed),
        SCENE_TEST(the_user_that_is_replaced_leaves_before_the_new_one_joins),
        SCENE_TEST(a_client_that_comes_and_goes_never_has_two_seats),
        SCENE_TEST(a_reason_is_cut_and_made_printable),
        SCENE_TEST(a_listener_that_leaves_tells_all_who_are_there_or_come),
        SCENE_TEST(a_client_of_another_version_is_told_so),
        SCENE_TEST(secrets_are_kept_in_private_files_and_read_as_editors_save_them),
        SCENE_TEST(bad_secrets_are_refused_without_being_shown),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
