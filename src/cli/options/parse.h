// Reading a subcommand's options and operands.
#ifndef QUOIN_CLI_OPTIONS_PARSE_H
#define QUOIN_CLI_OPTIONS_PARSE_H

#include "cli/options/command.h"

// `argv` begins with the command's name. This reads the rest, which it reorders, and runs the
// command. It may be called only once.
exit_status command_run(const command *chosen, int argc, char **argv);

#endif
