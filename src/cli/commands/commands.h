// The subcommands, each of which is the file of its name.
#ifndef QUOIN_CLI_COMMANDS_COMMANDS_H
#define QUOIN_CLI_COMMANDS_COMMANDS_H

#include "cli/options/command.h"

extern const command check_command;
extern const command connect_command;
extern const command convert_command;
extern const command diff_command;
extern const command key_command;
extern const command query_command;
extern const command run_command;
extern const command shell_command;
extern const command token_command;

#endif
