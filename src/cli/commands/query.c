#include "cli/commands/commands.h"
#include "cli/session/answer.h"
#include "cli/session/load.h"
#include "cli/session/save.h"
#include "cli/session/session.h"

enum {
    OPTION_SET,
    OPTION_SAVE,
    OPTION_JSON,
    OPTION_COUNT,
    OPTION_EXPLAIN
};

static answer_form form_of(const bool *given) {
    if (given[OPTION_JSON]) {
        return ANSWER_JSON;
    }
    if (given[OPTION_COUNT]) {
        return ANSWER_COUNT;
    }
    if (given[OPTION_EXPLAIN]) {
        return ANSWER_EXPLAIN;
    }
    return ANSWER_TABLE;
}

static exit_status run(const command_arguments *arguments) {
    const bool *given = arguments->given;
    if (given[OPTION_JSON] + given[OPTION_COUNT] + given[OPTION_EXPLAIN] > 1) {
        return command_misused(&query_command, "choose one of --json, --count and --explain", NULL,
                               NULL);
    }
    if (given[OPTION_SAVE] && given[OPTION_EXPLAIN]) {
        return command_misused(&query_command, "--explain runs nothing for --save to save", NULL,
                               NULL);
    }
    if (!session_may_replace(arguments->values[OPTION_SAVE])) {
        return STATUS_FAILED;
    }
    session work;
    bool opened = session_open(&work);
    work.save_path = arguments->values[OPTION_SAVE];
    qn_query *query = NULL;
    if (opened && session_load(&work, arguments->operands[0])) {
        query = qn_query_create(work.world, &(qn_query_desc){.text = arguments->operands[1]});
    }
    if (query != NULL) {
        answer_print(work.world, query, arguments->values[OPTION_SET], form_of(given));
        session_save(&work);
    }
    session_close(&work);
    return query != NULL && !work.failed ? STATUS_DONE : STATUS_FAILED;
}

const command query_command = {
    .name = "query",
    .usage = "FILE QUERY [--set UPDATES] [--save OUT] [--json | --count | --explain]",
    .summary = "Print the entities of a scene that match a query, as a table",
    .example = "quoin query level.yaml 'Health ?Armor, Player | Enemy !Boss'",
    .options =
        {
            [OPTION_SET] = {"--set", "Update the matches first; the file stays as it is",
                            "UPDATES"},
            [OPTION_SAVE] = {"--save", "Then save the whole world as a scene or a snapshot", "OUT"},
            [OPTION_JSON] = {"--json", "Print one JSON object a line", NULL},
            [OPTION_COUNT] = {"--count", "Print only how many match", NULL},
            [OPTION_EXPLAIN] = {"--explain", "Print how the query and the updates would run", NULL},
        },
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
