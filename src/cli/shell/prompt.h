// Reading lines from a terminal, with editing, history and completion.
#ifndef QUOIN_CLI_SHELL_PROMPT_H
#define QUOIN_CLI_SHELL_PROMPT_H

#include <quoin/base.h>

typedef struct prompt prompt;

// Completes the names that `world` knows. Null if the terminal cannot be set up.
prompt *prompt_open(const qn_world *world);
void prompt_close(prompt *at);

// The line lasts until the next call. It is empty after Ctrl-C, and null at the end of the input.
const char *prompt_read(prompt *at);

#endif
