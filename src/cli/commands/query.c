#include "cli/commands/commands.h"
#include "cli/session/answer.h"
#include "cli/session/declare.h"
#include "cli/session/load.h"
#include "cli/session/save.h"
#include "cli/session/session.h"

enum {
    OPTION_SET,
    OPTION_SAVE,
    OPTION_INDEX,
    OPTION_SPACE,
    OPTION_SUMMARY,
    OPTION_BY,
    OPTION_SORT,
    OPTION_DESCENDING,
    OPTION_LIMIT,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_COUNT,
    OPTION_EXPLAIN
};

static const number_rule limit_rule = {
    .most = UINT32_MAX, .whole = true, .complaint = "--limit takes a number of rows, not"};

static answer_request request_of(const command_arguments *arguments, size_t limit) {
    const bool *given = arguments->given;
    answer_request request = {.updates = arguments->values[OPTION_SET],
                              .summary = arguments->values[OPTION_SUMMARY],
                              .by = arguments->values[OPTION_BY],
                              .rows = {.sort = arguments->values[OPTION_SORT],
                                       .descending = given[OPTION_DESCENDING],
                                       .limited = given[OPTION_LIMIT],
                                       .limit = limit}};
    if (given[OPTION_JSON]) {
        request.rows.format = SHEET_JSON;
    } else if (given[OPTION_CSV]) {
        request.rows.format = SHEET_CSV;
    } else if (given[OPTION_COUNT]) {
        request.form = ANSWER_COUNT;
    } else if (given[OPTION_EXPLAIN]) {
        request.form = ANSWER_EXPLAIN;
    }
    return request;
}

static const char *objection_to(const bool *given, const answer_request *request) {
    if (given[OPTION_JSON] + given[OPTION_CSV] + given[OPTION_COUNT] + given[OPTION_EXPLAIN] > 1) {
        return "choose one of --json, --csv, --count and --explain";
    }
    if (given[OPTION_SAVE] && given[OPTION_EXPLAIN]) {
        return "--explain runs nothing for --save to save";
    }
    return answer_objection(request);
}

static exit_status run(const command_arguments *arguments) {
    double limit = 0;
    if (!command_read_number(&query_command, arguments->values[OPTION_LIMIT], &limit_rule,
                             &limit)) {
        return STATUS_USAGE;
    }
    const answer_request request = request_of(arguments, (size_t)limit);
    const char *objection = objection_to(arguments->given, &request);
    if (objection != NULL) {
        return command_misused(&query_command, objection, NULL, NULL);
    }
    if (!session_may_save_after(arguments->values[OPTION_SAVE], arguments->operands, 1)) {
        return STATUS_FAILED;
    }
    session work;
    bool opened = session_open(&work);
    work.save_path = arguments->values[OPTION_SAVE];
    qn_query *query = NULL;
    if (opened && session_load(&work, arguments->operands[0]) &&
        declare_indexes(work.world, arguments->values[OPTION_INDEX]) &&
        declare_spaces(work.world, arguments->values[OPTION_SPACE])) {
        query = qn_query_create(work.world, &(qn_query_desc){.text = arguments->operands[1]});
    }
    if (query != NULL) {
        answer_print(work.world, query, &request);
        session_save(&work);
    }
    session_close(&work);
    return query != NULL && !work.failed ? STATUS_DONE : STATUS_FAILED;
}

const command query_command = {
    .name = "query",
    .usage = "FILE QUERY [OPTION...]",
    .summary = "Print the entities of a scene that match a query, or a summary of them",
    .example = "quoin query level.yaml 'Health ?Armor, Player | Enemy !Boss'",
    .options =
        {
            [OPTION_SET] = {"--set", "Update the matches first; the file stays as it is",
                            "UPDATES"},
            [OPTION_SAVE] = {"--save", "Then save the whole world as a scene or a snapshot", "OUT"},
            [OPTION_INDEX] = {"--index", "Index these fields before the query runs", "LIST"},
            [OPTION_SPACE] = {"--space",
                              "Declare positions for within, such as 'Position wrap 100 100'",
                              "LIST"},
            [OPTION_SUMMARY] = {"--summary", "Print measures, such as 'count, mean(Health.hp)'",
                                "LIST"},
            [OPTION_BY] = {"--by", "Print them for each value of these fields or links", "LIST"},
            [OPTION_SORT] = {"--sort", "Order the rows by a column, such as Health.hp", "COLUMN"},
            [OPTION_DESCENDING] = {"--descending", "Put the greatest first", NULL},
            [OPTION_LIMIT] = {"--limit", "Print only the first N rows", "N"},
            [OPTION_JSON] = {"--json", "Print one JSON object a line", NULL},
            [OPTION_CSV] = {"--csv", "Print comma-separated values, for a spreadsheet", NULL},
            [OPTION_COUNT] = {"--count", "Print only how many match", NULL},
            [OPTION_EXPLAIN] = {"--explain", "Print how the query and the updates would run", NULL},
        },
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
