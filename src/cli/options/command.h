// What a subcommand is, its help, and complaints about its arguments.
#ifndef QUOIN_CLI_OPTIONS_COMMAND_H
#define QUOIN_CLI_OPTIONS_COMMAND_H

#include <quoin/base.h>

typedef enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
} exit_status;

enum {
    MAX_OPTIONS = 16
};

typedef struct command_option {
    const char *name; // "--json"
    const char *help;
    const char *value; // what the help calls its value; null if it takes none
} command_option;

typedef struct command_arguments {
    char **operands;
    size_t operand_count;
    char **script_words; // see `takes_script_words`
    size_t script_word_count;
    bool given[MAX_OPTIONS]; // by the option's position in its command
    const char *values[MAX_OPTIONS];
} command_arguments;

typedef struct command {
    const char *program; // default: "quoin"
    const char *name;
    const char *usage; // what follows the name
    const char *summary;
    const char *example;
    command_option options[MAX_OPTIONS];
    size_t least_operands;
    size_t most_operands;
    bool takes_script_words; // what follows "--" is for its scripts, if an operand came before
    exit_status (*run)(const command_arguments *arguments);
} command;

typedef struct number_rule {
    double least;
    double most;
    double fallback;
    bool whole;
    const char *complaint;
} number_rule;

size_t command_option_count(const command *chosen);

// Prints a complaint and how to get help. `chosen`, `word` and `nearest` may be null.
exit_status command_misused(const command *chosen, const char *complaint, const char *word,
                            const char *nearest);

// Reads an option's value, which may be null, or prints the rule's complaint.
bool command_read_number(const command *chosen, const char *word, const number_rule *rule,
                         double *number);

bool command_asks_help(const char *word);
void command_print_help(const command *chosen);

#endif
