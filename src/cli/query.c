#include "command.h"
#include "matches.h"
#include "session.h"
#include "text.h"

enum {
    OPTION_JSON,
    OPTION_COUNT,
    OPTION_EXPLAIN
};

static void explain(qn_query *query) {
    text raw = {0};
    text out = {0};
    size_t length = qn_query_explain(query, NULL, 0);
    if (length > 0 && qn_query_explain(query, text_reserve(&raw, length), length + 1) > 0) {
        text_add_lines(&out, raw.bytes);
        (void)text_flush(&out, stdout);
    }
    text_free(&raw);
    text_free(&out);
}

static void answer(session *work, qn_query *query, const command_arguments *arguments) {
    if (arguments->given[OPTION_EXPLAIN]) {
        explain(query);
    } else if (arguments->given[OPTION_COUNT]) {
        size_t count = qn_query_count(query);
        if (!work->failed) {
            printf("%zu\n", count);
        }
    } else if (arguments->given[OPTION_JSON]) {
        matches_print_json(work->world, query, stdout);
    } else {
        matches_print_table(work->world, query, stdout);
    }
}

static exit_status run(const command_arguments *arguments) {
    const bool *given = arguments->given;
    if (given[OPTION_JSON] + given[OPTION_COUNT] + given[OPTION_EXPLAIN] > 1) {
        return command_misused(&query_command, "choose one of --json, --count and --explain", NULL,
                               NULL);
    }
    session work;
    qn_query *query = NULL;
    if (session_open(&work) && session_load(&work, arguments->operands[0])) {
        query = qn_query_create(work.world, &(qn_query_desc){.text = arguments->operands[1]});
    }
    if (query != NULL) {
        answer(&work, query, arguments);
    }
    session_close(&work);
    return query != NULL && !work.failed ? STATUS_DONE : STATUS_FAILED;
}

const command query_command = {
    .name = "query",
    .usage = "FILE QUERY [--json | --count | --explain]",
    .summary = "Print the entities of a scene that match a query, as a table",
    .example = "quoin query level.yaml 'Health ?Armor, Player | Enemy !Boss'",
    .options =
        {
            [OPTION_JSON] = {"--json", "Print one JSON object a line", NULL},
            [OPTION_COUNT] = {"--count", "Print only how many match", NULL},
            [OPTION_EXPLAIN] = {"--explain", "Print how the query would run", NULL},
        },
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
