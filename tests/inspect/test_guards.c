// What the web server lets through, over connections to the test's own inspector.
#define _POSIX_C_SOURCE 200809L

#include "asking.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DESPAWN "POST /api/despawn HTTP/1.1\r\n"
#define HOST "Host: 127.0.0.1\r\n"
#define TOKEN "Authorization: Bearer %s\r\n"
#define BODY "Connection: close\r\nContent-Length: 17\r\n\r\n{\"entity\":\"camp\"}"

static char heard[1 << 16];

static const char *token_of(const qn_inspector *inspector) {
    return strchr(qn_inspector_url(inspector), '#') + 1;
}

static uint16_t port_of(const qn_inspector *inspector) {
    return (uint16_t)strtoul(strrchr(qn_inspector_url(inspector), ':') + 1, NULL, 10);
}

static int dial(const desk *at) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(port_of(at->inspector)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int line = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(line, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(fcntl(line, F_SETFL, O_NONBLOCK), 0);
    return line;
}

// Sends and polls until the server closes the connection. Gives the response's status.
static int converse(const desk *at, const char *request, size_t length) {
    int line = dial(at);
    size_t count = 0;
    for (int round = 0;; round++) {
        assert_in_range(round, 0, 3000);
        ssize_t sent = send(line, request, length, MSG_NOSIGNAL);
        request += sent > 0 ? sent : 0;
        length -= sent > 0 ? (size_t)sent : 0;
        assert_ok(qn_inspector_poll(at->inspector, 0.01));
        ssize_t got = recv(line, heard + count, sizeof heard - 1 - count, 0);
        if (got == 0 || (got < 0 && errno != EAGAIN)) {
            break;
        }
        count += got > 0 ? (size_t)got : 0;
    }
    close(line);
    heard[count] = '\0';
    assert_contains(heard, "HTTP/1.");
    return (int)strtol(heard + strlen("HTTP/1.1 "), NULL, 10);
}

static int request(const desk *at, const char *format, ...) QN_PRINTF(2, 3);
static int request(const desk *at, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return converse(at, text, strlen(text));
}

static void assert_only_now_despawned(const desk *at) {
    assert_true(qn_alive(at->world, at->camp));
    assert_int_equal(request(at, DESPAWN HOST TOKEN BODY, token_of(at->inspector)), 200);
    assert_false(qn_alive(at->world, at->camp));
}

static void a_call_needs_the_whole_token(void **state) {
    desk *at = *state;
    const char *token = token_of(at->inspector);
    assert_int_equal(request(at, DESPAWN HOST BODY), 401);
    assert_contains(heard, "{\"error\":\"the token is missing or wrong");
    assert_int_equal(request(at, DESPAWN HOST TOKEN BODY, ""), 401);
    assert_int_equal(request(at, DESPAWN HOST "Authorization: Bearer %.31s\r\n" BODY, token), 401);
    assert_int_equal(request(at, DESPAWN HOST "Authorization: Bearer %.31sx\r\n" BODY, token), 401);
    assert_int_equal(request(at, DESPAWN HOST "Authorization: Bearer %s0\r\n" BODY, token), 401);
    assert_int_equal(request(at, "POST /%%61pi/despawn HTTP/1.1\r\n" HOST BODY), 401);
    qn_inspector *other = qn_inspector_create(at->world, NULL);
    assert_int_equal(request(at, DESPAWN HOST TOKEN BODY, token_of(other)), 401);
    qn_inspector_destroy(other);
    assert_only_now_despawned(at);
}

static void a_foreign_host_is_refused_even_with_the_token(void **state) {
    desk *at = *state;
    const char *token = token_of(at->inspector);
    static const char *const hosts[] = {"game.example",      "localhost.example",
                                        "127.0.0.1.example", "localhost:1.example",
                                        "127.0.0.1@x",       ""};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_int_equal(request(at, DESPAWN "Host: %s\r\n" TOKEN BODY, hosts[i], token), 403);
        assert_int_equal(request(at, "GET / HTTP/1.0\r\nHost: %s\r\n\r\n", hosts[i]), 403);
    }
    assert_int_equal(request(at, "POST /api/despawn HTTP/1.0\r\n" TOKEN BODY, token), 403);
    assert_int_equal(request(at, "GET / HTTP/1.0\r\nHost: LocalHost:8000\r\n\r\n"), 200);
    assert_only_now_despawned(at);
}

static void a_foreign_origin_is_refused_even_with_the_token(void **state) {
    desk *at = *state;
    const char *token = token_of(at->inspector);
    static const char *const origins[] = {"http://game.example", "null", "http://127.0.0.1:1",
                                          "https://127.0.0.1"};
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        assert_int_equal(request(at, DESPAWN HOST "Origin: %s\r\n" TOKEN BODY, origins[i], token),
                         403);
        assert_null(strstr(heard, "Access-Control"));
    }
    assert_int_equal(
        request(at, "POST /api/state HTTP/1.0\r\n" HOST TOKEN "Origin: http://127.0.0.1\r\n\r\n",
                token),
        200);
    assert_only_now_despawned(at);
}

static void a_body_is_capped_by_its_stated_length(void **state) {
    desk *at = *state;
    const char *token = token_of(at->inspector);
    assert_int_equal(request(at, DESPAWN HOST TOKEN "Content-Length: %d\r\n\r\n", token,
                             QN_MAX_INSPECT_BODY + 1),
                     413);
    assert_int_equal(request(at, DESPAWN HOST TOKEN "Transfer-Encoding: chunked\r\n\r\n", token),
                     411);
    assert_int_equal(request(at, "GET / HTTP/1.1\r\n" HOST "Content-Length: 1\r\n\r\n"), 413);
    static char largest[QN_MAX_INSPECT_BODY + 256];
    int length = snprintf(largest, sizeof largest,
                          DESPAWN HOST TOKEN "Connection: close\r\nContent-Length: %d\r\n\r\n%*s",
                          token, QN_MAX_INSPECT_BODY, QN_MAX_INSPECT_BODY, "{\"entity\":\"camp\"}");
    assert_int_equal(converse(at, largest, (size_t)length), 200);
    assert_false(qn_alive(at->world, at->camp));
}

// A poll counts only if the system had taken all of the request before it.
static int count_polls_to_answer(const desk *at, int cookie_bytes, int body_bytes) {
    static char text[2 * QN_MAX_INSPECT_BODY];
    size_t left =
        (size_t)snprintf(text, sizeof text,
                         "POST /api/state HTTP/1.1\r\n" HOST TOKEN
                         "Cookie: other=%0*d\r\nContent-Length: %d\r\n\r\n%*s",
                         token_of(at->inspector), cookie_bytes, 0, body_bytes, body_bytes, "{}");
    const char *rest = text;
    int line = dial(at);
    int polls = 0;
    for (int round = 0; recv(line, heard, sizeof heard - 1, 0) <= 0; round++) {
        assert_in_range(round, 0, 300);
        ssize_t sent = send(line, rest, left, MSG_NOSIGNAL);
        rest += sent > 0 ? sent : 0;
        left -= sent > 0 ? (size_t)sent : 0;
        assert_ok(qn_inspector_poll(at->inspector, 0.1));
        polls += left == 0;
    }
    close(line);
    assert_memory_equal(heard, "HTTP/1.1 200", 12);
    return polls;
}

static void a_request_of_any_size_is_answered_in_a_poll_or_two(void **state) {
    desk *at = *state;
    assert_in_range(count_polls_to_answer(at, 1, 2), 1, 2);
    for (int kib = 16; kib <= 128; kib *= 2) {
        assert_in_range(count_polls_to_answer(at, kib << 10, 2), 1, 2);
    }
    assert_in_range(count_polls_to_answer(at, 1, 100000), 1, 2);
    assert_in_range(count_polls_to_answer(at, 128 << 10, QN_MAX_INSPECT_BODY), 1, 3);
}

static void only_the_page_s_files_are_served_and_none_has_the_token(void **state) {
    desk *at = *state;
    assert_int_equal(request(at, "GET / HTTP/1.0\r\n" HOST "\r\n"), 200);
    assert_contains(heard, "Content-Security-Policy: default-src 'self'");
    assert_contains(heard, "<!doctype html>");
    assert_null(strstr(heard, token_of(at->inspector)));
    assert_int_equal(request(at, "GET /../CMakeLists.txt HTTP/1.0\r\n" HOST "\r\n"), 404);
    assert_int_equal(
        request(at, "GET /api/state HTTP/1.0\r\n" HOST TOKEN "\r\n", token_of(at->inspector)), 405);
}

// The fixture would fail the test if the error reached the world's handler.
static void a_failed_call_is_told_only_to_its_caller(void **state) {
    desk *at = *state;
    const char *token = token_of(at->inspector);
    assert_only_now_despawned(at);
    assert_int_equal(request(at, DESPAWN HOST TOKEN BODY, token), 404);
    assert_contains(heard, "{\"error\":\"there is no entity 'camp'\"}");
    assert_int_equal(request(at, "POST /api/get HTTP/1.0\r\n" HOST TOKEN "\r\n", token), 400);
    allocator_fail(&at->home.allocator, 1, FAIL_FROM_THEN_ON);
    assert_int_equal(request(at, "POST /api/state HTTP/1.0\r\n" HOST TOKEN "\r\n", token), 503);
    allocator_recover(&at->home.allocator);
}

static void a_stalled_request_holds_up_nobody(void **state) {
    desk *at = *state;
    char half[256];
    int length = snprintf(half, sizeof half, DESPAWN HOST TOKEN BODY, token_of(at->inspector));
    int stalled = dial(at);
    assert_int_equal(send(stalled, half, (size_t)length - 1, 0), length - 1);
    assert_int_equal(request(at, "GET / HTTP/1.0\r\n" HOST "\r\n"), 200);
    assert_only_now_despawned(at);
    close(stalled);
}

static void it_listens_on_loopback_alone(void **state) {
    desk *at = *state;
    int listeners = 0;
    for (int file = 0; file < 256; file++) {
        struct sockaddr_in own = {0};
        if (getsockname(file, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0 &&
            ntohs(own.sin_port) == port_of(at->inspector)) {
            assert_int_equal(ntohl(own.sin_addr.s_addr), INADDR_LOOPBACK);
            listeners++;
        }
    }
    assert_int_equal(listeners, 1);
    assert_null(
        qn_inspector_create(at->world, &(qn_inspector_desc){.port = port_of(at->inspector)}));
    assert_reported(&at->home, QN_ERROR_IO, "cannot listen on 127.0.0.1:");
}

static void poll_within(qn_iter *it, void *inspector) {
    (void)it;
    assert_status(qn_inspector_poll(inspector, 0), QN_ERROR_STATE);
}

static void polling_is_refused_within_a_step(void **state) {
    desk *at = *state;
    assert_ok(qn_system_add(at->world, &(qn_system_desc){.name = "poll",
                                                         .query = "Mind",
                                                         .batch = poll_within,
                                                         .context = at->inspector}));
    qn_step(at->world, 1);
    assert_reported(&at->home, QN_ERROR_STATE, "between steps");
}

static void it_may_be_destroyed_after_its_world(void **state) {
    desk *at = *state;
    // It now keeps a query, and has a connection that is half way through a request.
    ask(at, "query", "{'query': '>Position'}");
    char half[256];
    int length = snprintf(half, sizeof half, DESPAWN HOST TOKEN BODY, token_of(at->inspector));
    int stalled = dial(at);
    assert_int_equal(send(stalled, half, (size_t)length - 1, 0), length - 1);
    assert_int_equal(request(at, "GET / HTTP/1.0\r\n" HOST "\r\n"), 200);

    qn_world_destroy(at->world);
    at->world = at->home.world = NULL;
    assert_refused(&at->home, qn_inspector_poll(at->inspector, 0), QN_ERROR_STATE, "destroyed");
    qn_inspector_destroy(at->inspector);
    at->inspector = NULL;
    close(stalled);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DESK_TEST(a_call_needs_the_whole_token),
        DESK_TEST(a_foreign_host_is_refused_even_with_the_token),
        DESK_TEST(a_foreign_origin_is_refused_even_with_the_token),
        DESK_TEST(a_body_is_capped_by_its_stated_length),
        DESK_TEST(a_request_of_any_size_is_answered_in_a_poll_or_two),
        DESK_TEST(only_the_page_s_files_are_served_and_none_has_the_token),
        DESK_TEST(a_failed_call_is_told_only_to_its_caller),
        DESK_TEST(a_stalled_request_holds_up_nobody),
        DESK_TEST(it_listens_on_loopback_alone),
        DESK_TEST(polling_is_refused_within_a_step),
        DESK_TEST(it_may_be_destroyed_after_its_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
