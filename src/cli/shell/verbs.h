// What a line of the shell does.
#ifndef QUOIN_CLI_SHELL_VERBS_H
#define QUOIN_CLI_SHELL_VERBS_H

#include "cli/session/session.h"

// It must not move while open.
typedef struct shell {
    session work;
    qn_query **readers; // queries that may have change terms, kept for the next line like them
    size_t reader_count;
    bool ended;
} shell;

// It may overwrite the line. A failure goes to the world's error handler.
void verbs_obey(shell *sh, char *line);

// Null past the last.
const char *verb_name(size_t index);

#endif
