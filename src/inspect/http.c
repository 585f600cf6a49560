#define _POSIX_C_SOURCE 200809L

#include "inspect/http.h"
#include "inspect/calls/routes.h"
#include "inspect/page.h"
#include "sdk/core.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 64,
    IDLE_SECONDS = 60,
    LONGEST_WAIT = 3600,
    // A browser sends the cookies of every program on localhost. The library holds them twice, in
    // half of this.
    CONNECTION_BYTES = 1 << 19,
    // Enough for the largest request, and a bound on what a client that never stops costs a poll.
    MAX_ROUNDS = 32,
};

#define API "/api/"
#define JSON "application/json"

typedef struct request_body {
    size_t length;
    size_t expected;
    char bytes[];
} request_body;

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned code, const char *type,
                               const void *bytes, size_t size) {
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        // With trusted types, the browser refuses to make markup of any string.
        {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; "
                                    "frame-ancestors 'none'; require-trusted-types-for 'script'"},
    };
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY);
    if (response == NULL) {
        return MHD_NO;
    }
    for (size_t i = 0; i < QN_COUNT_OF(headers); i++) {
        if (MHD_add_response_header(response, headers[i][0], headers[i][1]) != MHD_YES) {
            MHD_destroy_response(response);
            return MHD_NO;
        }
    }
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

// It takes nothing from the world's allocator, which may be what failed.
static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code, const char *why) {
    char text[6 * QN_MAX_ERROR_TEXT + 16] = "{\"error\":";
    size_t length = strlen(text);
    length += qn_print_text(why, strlen(why), QN_PRINT_JSON, text + length, sizeof text - length);
    text[length++] = '}';
    return respond(connection, code, JSON, text, length);
}

static enum MHD_Result report(struct MHD_Connection *connection, const qn_error *error) {
    switch (error->status) {
    case QN_ERROR_MEMORY:
        return refuse(connection, 503, error->message);
    case QN_ERROR_DEAD:
    case QN_ERROR_NOT_FOUND:
        return refuse(connection, 404, error->message);
    default:
        return refuse(connection, 400, error->message);
    }
}

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool is_number(const char *text) {
    return text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
}

// A site whose name has been pointed at this machine still sends that name. The port may differ
// from ours, as through a tunnel.
static bool is_loopback(const char *host) {
    size_t length = strcspn(host, ":");
    return length == strlen("localhost") &&
           (strncasecmp(host, "localhost", length) == 0 ||
            strncmp(host, "127.0.0.1", length) == 0) &&
           (host[length] == '\0' || is_number(host + length + 1));
}

static bool is_own_origin(const char *origin, const char *host) {
    return origin == NULL || (strncmp(origin, "http://", 7) == 0 && strcmp(origin + 7, host) == 0);
}

// Takes the same time however many digits are right.
static bool has_token(const qn_inspector *inspector, const char *given) {
    if (given == NULL || strncasecmp(given, "Bearer ", 7) != 0 ||
        strlen(given + 7) != QN_TOKEN_DIGITS) {
        return false;
    }
    volatile int difference = 0;
    for (size_t i = 0; i < QN_TOKEN_DIGITS; i++) {
        difference |= given[7 + i] ^ inspector->token[i];
    }
    return difference == 0;
}

static bool is_call(const char *url) {
    return strncmp(url, API, strlen(API)) == 0;
}

// Judges a request by its head, so that nothing is read or kept for one that is refused.
static enum MHD_Result admit(qn_inspector *inspector, struct MHD_Connection *connection,
                             const char *url, const char *method, void **state) {
    const char *host = header(connection, "Host");
    const char *length = header(connection, "Content-Length");
    if (host == NULL || !is_loopback(host)) {
        return refuse(connection, 403, "the Host must be 127.0.0.1 or localhost");
    }
    if (!is_own_origin(header(connection, "Origin"), host)) {
        return refuse(connection, 403, "the request comes from another site's page");
    }
    if (is_call(url) && !has_token(inspector, header(connection, "Authorization"))) {
        return refuse(connection, 401,
                      "the token is missing or wrong; use the address that the program printed");
    }
    if (strcmp(method, is_call(url) ? "POST" : "GET") != 0) {
        return refuse(connection, 405, "calls take POST, and the page's files take GET");
    }
    if (header(connection, "Transfer-Encoding") != NULL || (length != NULL && !is_number(length))) {
        return refuse(connection, 411, "a body needs a Content-Length");
    }
    unsigned long long expected = length != NULL ? strtoull(length, NULL, 10) : 0;
    if (expected > (is_call(url) ? QN_MAX_INSPECT_BODY : 0)) {
        return refuse(connection, 413, "a call's body may have 1 MiB, and a file takes none");
    }
    request_body *body = qn_memory_resize(inspector->world, NULL, sizeof *body + (size_t)expected);
    if (body == NULL) {
        return report(connection, &inspector->error);
    }
    *body = (request_body){.expected = (size_t)expected};
    *state = body;
    return MHD_YES;
}

static enum MHD_Result send_file(struct MHD_Connection *connection, const char *url) {
    const char *path = strcmp(url, "/") == 0 ? "/index.html" : url;
    for (const qn_page_file *file = qn_page_files; file->path != NULL; file++) {
        if (strcmp(file->path, path) == 0) {
            return respond(connection, 200, file->type, file->bytes, file->size);
        }
    }
    return refuse(connection, 404, "there is no such file");
}

static enum MHD_Result answer(qn_inspector *inspector, struct MHD_Connection *connection,
                              const char *name, const request_body *body) {
    qn_reply reply = {.world = inspector->world};
    enum MHD_Result result =
        qn_call_answer(inspector, name, body->bytes, body->length, &reply) == QN_OK
            ? respond(connection, 200, JSON, reply.text.buffer, reply.text.length)
            : report(connection, &inspector->error);
    qn_reply_free(&reply);
    return result;
}

// Called for a request's head, for each piece of its body, and at its end.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *piece,
                                  size_t *size, void **state) {
    (void)version;
    qn_inspector *inspector = context;
    request_body *body = *state;
    inspector->error.status = QN_OK;
    inspector->was_active = true;
    if (body == NULL) {
        return admit(inspector, connection, url, method, state);
    }
    if (*size > body->expected - body->length) {
        return MHD_NO;
    }
    if (*size > 0) {
        memcpy(body->bytes + body->length, piece, *size);
        body->length += *size;
        *size = 0;
        return MHD_YES;
    }
    return is_call(url) ? answer(inspector, connection, url + strlen(API), body)
                        : send_file(connection, url);
}

static void on_end(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode why) {
    (void)connection;
    (void)why;
    qn_memory_resize(((qn_inspector *)context)->world, *state, 0);
    *state = NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode what) {
    (void)connection;
    (void)state;
    (void)what;
    ((qn_inspector *)context)->was_active = true;
}

// The socket is made here because libmicrohttpd does not say why it could not bind one.
static int listen_on_loopback(const qn_world *world, uint16_t *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener >= 0 && fcntl(listener, F_SETFD, FD_CLOEXEC) == 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, MAX_CONNECTIONS) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    qn_fail(world, QN_ERROR_IO, "the inspector cannot listen on 127.0.0.1:%u: %s", (unsigned)*port,
            strerror(errno));
    if (listener >= 0) {
        close(listener);
    }
    return -1;
}

bool qn_http_start(qn_inspector *inspector, uint16_t *port) {
    int listener = listen_on_loopback(inspector->world, port);
    if (listener < 0) {
        return false;
    }
    // The socket is the daemon's from here on, also if it fails to start.
    inspector->daemon = MHD_start_daemon(
        MHD_USE_AUTO, 0, NULL, NULL, on_request, inspector, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_COMPLETED, on_end, inspector, MHD_OPTION_NOTIFY_CONNECTION, on_connection,
        inspector, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (inspector->daemon == NULL) {
        qn_fail(inspector->world, QN_ERROR_IO, "the inspector's web server could not start");
    }
    return inspector->daemon != NULL;
}

void qn_http_stop(qn_inspector *inspector) {
    if (inspector->daemon != NULL) {
        MHD_stop_daemon(inspector->daemon);
    }
}

// The library asks for a timeout of zero while it has work left. It does not know of what came with
// a connection that it has just accepted, or behind the piece that it has just read.
static bool may_have_work(const qn_inspector *inspector) {
    MHD_UNSIGNED_LONG_LONG timeout = 0;
    return inspector->was_active ||
           (MHD_get_timeout(inspector->daemon, &timeout) == MHD_YES && timeout == 0);
}

// A round accepts a connection, or reads or writes once on each, so a request takes several. One
// that fails, as when a signal ends its wait, leaves its work to the next.
void qn_http_run(qn_inspector *inspector, double wait) {
    int32_t milliseconds = 0;
    if (wait > 0) {
        milliseconds = (int32_t)((wait < LONGEST_WAIT ? wait : LONGEST_WAIT) * 1000);
    }
    for (int round = 0; round < MAX_ROUNDS; round++) {
        inspector->was_active = false;
        MHD_run_wait(inspector->daemon, round == 0 ? milliseconds : 0);
        if (!may_have_work(inspector)) {
            return;
        }
    }
}
