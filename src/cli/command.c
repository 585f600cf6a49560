#include "command.h"
#include "text.h"

#include <quoin/text.h>

#include <string.h>

exit_status command_misused(const command *chosen, const char *complaint, const char *word,
                            const char *nearest) {
    text message = {0};
    text_add(&message, "quoin: ");
    text_add(&message, complaint);
    if (word != NULL) {
        text_add(&message, " '");
        text_add_printable(&message, word);
        text_add(&message, "'");
    }
    (void)text_flush(&message, stderr);
    text_free(&message);
    if (nearest != NULL) {
        (void)fprintf(stderr, "; did you mean '%s'?", nearest);
    }
    if (chosen != NULL) {
        (void)fprintf(stderr, "\nUsage: quoin %s %s\n", chosen->name, chosen->usage);
    } else {
        (void)fprintf(stderr, "\nSee quoin --help.\n");
    }
    return STATUS_USAGE;
}

bool command_asks_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static void print_help(const command *chosen) {
    printf("Usage: quoin %s %s\n\n%s\n\nOptions:\n", chosen->name, chosen->usage, chosen->summary);
    for (size_t i = 0; i < MAX_OPTIONS && chosen->options[i].name != NULL; i++) {
        printf("  %-12s%s\n", chosen->options[i].name, chosen->options[i].help);
    }
    printf("  %-12s%s\n\nExample:\n  %s\n", "--help", "Print this help", chosen->example);
}

static bool read_option(const command *chosen, const char *word, command_arguments *arguments) {
    qn_suggestion suggestion = {.wanted = word, .length = strlen(word)};
    for (size_t i = 0; i < MAX_OPTIONS && chosen->options[i].name != NULL; i++) {
        if (strcmp(word, chosen->options[i].name) == 0) {
            arguments->given[i] = true;
            return true;
        }
        qn_suggestion_offer(&suggestion, chosen->options[i].name);
    }
    command_misused(chosen, "unknown option", word, suggestion.nearest);
    return false;
}

exit_status command_run(const command *chosen, char **words, size_t count) {
    command_arguments arguments = {.operands = words};
    bool options_ended = false;
    for (size_t i = 0; i < count; i++) {
        if (options_ended || words[i][0] != '-') {
            words[arguments.operand_count++] = words[i];
        } else if (strcmp(words[i], "--") == 0) {
            options_ended = true;
        } else if (command_asks_help(words[i])) {
            print_help(chosen);
            return STATUS_DONE;
        } else if (!read_option(chosen, words[i], &arguments)) {
            return STATUS_USAGE;
        }
    }
    if (arguments.operand_count < chosen->least_operands) {
        return command_misused(chosen, "too few arguments", NULL, NULL);
    }
    if (arguments.operand_count > chosen->most_operands) {
        return command_misused(chosen, "put quotes around an argument with spaces; one too many is",
                               words[chosen->most_operands], NULL);
    }
    return chosen->run(&arguments);
}
