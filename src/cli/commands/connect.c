#define _POSIX_C_SOURCE 200809L

#include "cli/commands/commands.h"
#include "cli/live/inspect.h"
#include "cli/live/pace.h"
#include "cli/output/matches.h"
#include "cli/session/session.h"

#include <quoin/transport.h>

#include <stdlib.h>
#include <string.h>

enum {
    OPTION_QUERY,
    OPTION_STEPS,
    OPTION_JSON,
    OPTION_TIMEOUT,
    OPTION_TOKEN,
    OPTION_INSPECT,
};

enum {
    STEPS_PER_SECOND = 60,
    STEPS_PER_PRINT = 6,
};

typedef struct mirror {
    session work;
    const command_arguments *arguments;
    qn_client *client;
    qn_transport *transport;
    qn_inspector *inspector;
    qn_query *query;
    char *printed; // the last answer
} mirror;

// The caller frees it. Null on failure.
static char *format_answer(const mirror *m) {
    char *answer = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&answer, &length);
    if (stream == NULL) {
        qn_fail(m->work.world, QN_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    sheet_options options = {.format = m->arguments->given[OPTION_JSON] ? SHEET_JSON : SHEET_TABLE};
    matches_print(m->work.world, (matches){.query = m->query}, options, stream);
    if (fclose(stream) != 0) {
        qn_fail(m->work.world, QN_ERROR_MEMORY, "out of memory");
    }
    if (m->work.failed) {
        free(answer);
        return NULL;
    }
    return answer;
}

// The query waits for the first join, as only then are the server's types known.
static void print_if_changed(mirror *m) {
    if (m->query == NULL) {
        const char *text = m->arguments->values[OPTION_QUERY];
        m->query =
            qn_query_create(m->work.world, &(qn_query_desc){.text = text != NULL ? text : "*"});
        if (m->query == NULL) {
            return;
        }
    }
    char *answer = format_answer(m);
    if (answer == NULL) {
        return;
    }
    if (m->printed == NULL) {
        printf("%s", answer);
    } else if (strcmp(m->printed, answer) != 0) {
        printf("\n%s", answer);
    }
    free(m->printed);
    m->printed = answer;
}

static bool must_stop(const mirror *m) {
    return m->work.failed || pace_interrupted() || ferror(stdout);
}

static void give_up(const mirror *m, double timeout, qn_transport_stats link) {
    const char *server = m->arguments->operands[0];
    if (link.refused > 0) {
        qn_fail(m->work.world, QN_ERROR_IO, "not admitted to %s for %g seconds: %s", server,
                timeout, link.reason);
    } else {
        qn_fail(m->work.world, QN_ERROR_IO,
                "no answer from %s for %g seconds: it is down, out of reach, or an earlier version "
                "of Quoin",
                server, timeout);
    }
}

// Steps count from the first join.
static void mirror_server(mirror *m, uint64_t steps, double timeout) {
    bool counted = m->arguments->given[OPTION_STEPS];
    bool prints = m->inspector == NULL || m->arguments->given[OPTION_QUERY] ||
                  m->arguments->given[OPTION_JSON];
    double due = pace_now();
    double linked_at = due;
    bool was_joined = false;
    uint64_t step = 0;
    while (!must_stop(m)) {
        inspect_until(m->inspector, due);
        due = pace_wait_until(due, 1.0 / STEPS_PER_SECOND) + 1.0 / STEPS_PER_SECOND;
        double now = pace_now();
        qn_transport_receive(m->transport, now);
        qn_transport_send(m->transport, now);
        qn_net_state state = qn_client_get_stats(m->client).state;
        qn_transport_stats link = qn_transport_get_stats(m->transport);
        if (link.state == QN_TRANSPORT_ENDED) {
            qn_fail(m->work.world, QN_ERROR_IO, "%s turned this client away: %s",
                    m->arguments->operands[0], link.reason);
            return;
        }
        if (state != QN_NET_CONNECTING) {
            linked_at = now;
            was_joined |= state == QN_NET_JOINED;
        } else if (was_joined) {
            (void)fputs("quoin: the server is gone; trying again\n", stderr);
            was_joined = false;
        }
        if (now - linked_at > timeout) {
            give_up(m, timeout, link);
            return;
        }
        if (state != QN_NET_JOINED || m->work.failed) {
            continue;
        }
        bool is_last = counted && step == steps;
        bool is_due = !counted && step % STEPS_PER_PRINT == 0;
        if (prints && (is_last || is_due)) {
            print_if_changed(m);
        }
        if (is_last) {
            return;
        }
        step++;
    }
}

static exit_status run(const command_arguments *arguments) {
    static const number_rule steps_rule = {0, 1e15, 0, true, "--steps takes a whole number, not"};
    static const number_rule timeout_rule = {0.001, 1e9, 10, false,
                                             "--timeout takes a number of seconds above 0, not"};
    double steps = 0;
    double timeout = 0;
    double port = 0;
    if (!command_read_number(&connect_command, arguments->values[OPTION_STEPS], &steps_rule,
                             &steps) ||
        !command_read_number(&connect_command, arguments->values[OPTION_TIMEOUT], &timeout_rule,
                             &timeout) ||
        !command_read_number(&connect_command, arguments->values[OPTION_INSPECT],
                             &inspect_port_rule, &port)) {
        return STATUS_USAGE;
    }
    mirror m = {.arguments = arguments};
    if (session_open(&m.work)) {
        m.client = qn_client_create(m.work.world, &(qn_client_desc){.learn = true, .history = 1});
        qn_transport_desc link = {.address = arguments->operands[0],
                                  .token_file = arguments->values[OPTION_TOKEN]};
        m.transport = qn_transport_connect(m.work.world, m.client, &link);
    }
    bool is_open = m.transport != NULL;
    pace_catch_signals();
    if (is_open && arguments->given[OPTION_INSPECT]) {
        qn_inspector_desc desc = {
            .port = (uint16_t)port, .title = arguments->operands[0], .client = m.client};
        m.inspector = inspect_open(m.work.world, &desc);
        is_open = m.inspector != NULL;
    }
    if (is_open) {
        mirror_server(&m, (uint64_t)steps, timeout);
    }
    free(m.printed);
    qn_inspector_destroy(m.inspector);
    qn_transport_destroy(m.transport);
    qn_client_destroy(m.client);
    session_close(&m.work);
    return is_open && !m.work.failed ? STATUS_DONE : STATUS_FAILED;
}

const command connect_command = {
    .name = "connect",
    .usage = "[HOST:]PORT [--token FILE] [--query QUERY] [--steps N] [--json] [--timeout SECONDS] "
             "[--inspect PORT]",
    .summary = "Mirror a served world, and print a query's answer whenever it changes",
    .example = "quoin connect 127.0.0.1:7777 --query 'Health, Player'",
    .options =
        {
            [OPTION_QUERY] = {"--query", "What to print; default: every component", "QUERY"},
            [OPTION_STEPS] = {"--steps", "Follow for so many 60ths of a second, print once and end",
                              "N"},
            [OPTION_JSON] = {"--json", "Print one JSON object a line", NULL},
            [OPTION_TIMEOUT] = {"--timeout",
                                "Give up after so many seconds without a server; default: 10", "N"},
            [OPTION_TOKEN] = {"--token", "For a server that has a key; see quoin token", "FILE"},
            [OPTION_INSPECT] = INSPECT_OPTION,
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
