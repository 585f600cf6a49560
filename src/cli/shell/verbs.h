// What a line of the shell does.
#ifndef QUOIN_CLI_SHELL_VERBS_H
#define QUOIN_CLI_SHELL_VERBS_H

#include "cli/session/session.h"

// It must not move while open.
typedef struct shell {
    session work;
    // Queries that may have change terms, kept for the next line like them.
    QN_VECTOR(qn_query *) readers;
    bool input_failed; // a piped line has, and nobody was there to see it before the next ran
    bool ended;
} shell;

// It may overwrite the line. A failure goes to the world's error handler.
void verbs_run_line(shell *sh, char *line);

// Null past the last.
const char *verb_name(size_t index);

#endif
