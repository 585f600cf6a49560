#include "cli/options/command.h"
#include "cli/output/text.h"
#include "sdk/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    HELP_COLUMN = 18
};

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

bool command_read_number(const command *chosen, const char *word, const number_rule *rule,
                         double *number) {
    *number = rule->fallback;
    if (word == NULL) {
        return true;
    }
    char *end = NULL;
    *number = strtod(word, &end);
    if (end != word && *end == '\0' && *number >= rule->least && *number <= rule->most &&
        (!rule->whole || *number == (double)(uint64_t)*number)) {
        return true;
    }
    command_misused(chosen, rule->complaint, word, NULL);
    return false;
}

bool command_asks_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static void print_option(const command_option *option) {
    int width = printf("  %s %s", option->name, option->value != NULL ? option->value : "");
    printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", option->help);
}

void command_print_help(const command *chosen) {
    printf("Usage: quoin %s %s\n\n%s\n\nOptions:\n", chosen->name, chosen->usage, chosen->summary);
    for (size_t i = 0; i < MAX_OPTIONS && chosen->options[i].name != NULL; i++) {
        print_option(&chosen->options[i]);
    }
    print_option(&(command_option){.name = "--help", .help = "Print this help"});
    printf("\nExample:\n  %s\n", chosen->example);
}

// MAX_OPTIONS, after a complaint, if there is none of that name.
static size_t find_option(const command *chosen, const char *word) {
    size_t length = strcspn(word, "=");
    qn_suggestion suggestion = {.wanted = word, .length = length};
    for (size_t i = 0; i < MAX_OPTIONS && chosen->options[i].name != NULL; i++) {
        const char *name = chosen->options[i].name;
        if (strncmp(word, name, length) == 0 && name[length] == '\0') {
            return i;
        }
        qn_suggestion_offer(&suggestion, name);
    }
    command_misused(chosen, "unknown option", word, suggestion.nearest);
    return MAX_OPTIONS;
}

// Reads `--name`, `--name=value` or `--name value`. Returns how many words it took; none if bad.
static size_t read_option(const command *chosen, char **words, size_t count,
                          command_arguments *arguments) {
    size_t index = find_option(chosen, words[0]);
    if (index == MAX_OPTIONS) {
        return 0;
    }
    const command_option *option = &chosen->options[index];
    const char *equals = strchr(words[0], '=');
    const char *complaint = NULL;
    if (option->value == NULL) {
        complaint = equals != NULL ? "no value goes with" : NULL;
    } else if (arguments->given[index]) {
        complaint = "only one value goes with";
    } else if (equals == NULL && count == 1) {
        complaint = "a value must follow";
    } else {
        arguments->values[index] = equals != NULL ? equals + 1 : words[1];
    }
    if (complaint != NULL) {
        command_misused(chosen, complaint, option->name, NULL);
        return 0;
    }
    arguments->given[index] = true;
    return option->value != NULL && equals == NULL ? 2 : 1;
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
            command_print_help(chosen);
            return STATUS_DONE;
        } else {
            size_t taken = read_option(chosen, words + i, count - i, &arguments);
            if (taken == 0) {
                return STATUS_USAGE;
            }
            i += taken - 1;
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
