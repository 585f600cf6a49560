// Answering a query, with or without updates, for `quoin query` and the shell.
#ifndef QUOIN_CLI_SESSION_ANSWER_H
#define QUOIN_CLI_SESSION_ANSWER_H

#include <quoin/quoin.h>

typedef enum answer_form {
    ANSWER_TABLE,
    ANSWER_JSON,
    ANSWER_COUNT,
    ANSWER_EXPLAIN, // runs nothing
} answer_form;

// With `updates`, it prints the entities that matched before them, as they are after them. A
// failure goes to the world's error handler.
void answer_print(qn_world *world, qn_query *query, const char *updates, answer_form form);

// False if the query cannot run, which its count alone does not tell.
bool answer_count(qn_query *query, size_t *count);

#endif
