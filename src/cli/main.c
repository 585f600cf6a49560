#include "cli/commands/commands.h"
#include "cli/options/parse.h"
#include "sdk/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const command *const commands[] = {
    &query_command, &shell_command, &check_command, &run_command,     &connect_command,
    &key_command,   &token_command, &diff_command,  &convert_command, NULL};

static void print_help(void) {
    printf("Usage: quoin COMMAND [ARGUMENT...]\n\nCommands:\n");
    for (size_t i = 0; commands[i] != NULL; i++) {
        printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
    }
    printf("\nquoin COMMAND --help describes one, and quoin --version prints the version.\n"
           "The exit status is 0 when done, 1 for bad input and 2 for bad usage.\n\n"
           "Example:\n  %s\n",
           query_command.example);
}

static exit_status dispatch(int count, char **words) {
    if (count <= 0) {
        return command_misused(NULL, "no command was given", NULL, NULL);
    }
    if (command_asks_help(words[0]) || strcmp(words[0], "help") == 0) {
        print_help();
        return STATUS_DONE;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("quoin %s\n", QN_VERSION);
        return STATUS_DONE;
    }
    qn_suggestion suggestion = {.wanted = words[0], .length = strlen(words[0])};
    for (size_t i = 0; commands[i] != NULL; i++) {
        if (strcmp(words[0], commands[i]->name) == 0) {
            return command_run(commands[i], count, words);
        }
        qn_suggestion_offer(&suggestion, commands[i]->name);
    }
    return command_misused(NULL, "unknown command", words[0], suggestion.nearest);
}

int main(int argc, char **argv) {
    exit_status status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "quoin: cannot write the output: %s\n", strerror(errno));
        return STATUS_FAILED;
    }
    return (int)status;
}
