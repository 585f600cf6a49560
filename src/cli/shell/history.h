// The lines that were typed at the shell, and the file that keeps them.
#ifndef QUOIN_CLI_SHELL_HISTORY_H
#define QUOIN_CLI_SHELL_HISTORY_H

#include "cli/support/text.h"

#include <histedit.h>

typedef struct shell_history {
    History *lines;
    qn_writer path; // empty if they are not kept
} shell_history;

// Fails only for lack of memory. A file that cannot be used is reported once, and left alone.
bool shell_history_open(shell_history *kept);
void shell_history_add(shell_history *kept, const char *line);

// It may be zeroed.
void shell_history_close(shell_history *kept);

#endif
