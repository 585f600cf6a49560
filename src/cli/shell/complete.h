// The names with which a line of the shell could go on.
#ifndef QUOIN_CLI_SHELL_COMPLETE_H
#define QUOIN_CLI_SHELL_COMPLETE_H

#include "cli/support/memory.h"

typedef struct completion {
    QN_VECTOR(const char *) names; // sorted; the caller frees the items
    size_t typed;                  // bytes of each that the line already ends in
    size_t shared;                 // bytes, of whole characters, with which they all begin
} completion;

// Fields after a dot, and otherwise components, and verbs too at the start of the line.
completion complete(const qn_world *world, const char *line);

#endif
