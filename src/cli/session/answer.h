// Answering a query, with or without updates, for `quoin query` and the shell.
#ifndef QUOIN_CLI_SESSION_ANSWER_H
#define QUOIN_CLI_SESSION_ANSWER_H

#include "cli/output/sheet.h"

typedef enum answer_form {
    ANSWER_ROWS,
    ANSWER_COUNT,
    ANSWER_EXPLAIN, // runs nothing
} answer_form;

// Each text may be null.
typedef struct answer_request {
    answer_form form;
    const char *updates;
    const char *summary;
    const char *by;
    sheet_options rows;
} answer_request;

// Why the parts of a request do not go together, or null if they do.
const char *answer_objection(const answer_request *request);

// With updates, it prints the entities that matched before them, as they are after them; a summary
// is of what matches after them. A failure goes to the world's error handler.
void answer_print(qn_world *world, qn_query *query, const answer_request *request);

// False if the query cannot run, which its count alone does not tell.
bool answer_count(qn_query *query, size_t *count);

#endif
