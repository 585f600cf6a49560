#include "cli/options/parse.h"
#include "sdk/text.h"

#include <assert.h>
#include <getopt.h>
#include <string.h>

// What getopt_long returns, besides '?' and ':' for mistakes.
enum {
    OPERAND = 1,
    FIRST_OPTION = 256, // above every character
};

static void list_options(const command *chosen, struct option options[MAX_OPTIONS + 1]) {
    size_t count = command_option_count(chosen);
    for (size_t i = 0; i < count; i++) {
        const command_option *option = &chosen->options[i];
        assert(strncmp(option->name, "--", 2) == 0);
        options[i] =
            (struct option){.name = option->name + 2,
                            .has_arg = option->value != NULL ? required_argument : no_argument,
                            .val = FIRST_OPTION + (int)i};
    }
    options[count] = (struct option){0};
}

static void refuse_unknown(const command *chosen, const char *word) {
    qn_suggestion suggestion = {.wanted = word, .length = strcspn(word, "=")};
    for (size_t i = 0; i < command_option_count(chosen); i++) {
        qn_suggestion_offer(&suggestion, chosen->options[i].name);
    }
    command_misused(chosen, "unknown option", word, suggestion.nearest);
}

// Takes what getopt_long has made of a word that is no operand. Prints why it fails.
static bool take_option(const command *chosen, const char *word, int code,
                        command_arguments *arguments) {
    bool is_mistake = code == '?' || code == ':';
    int index = (is_mistake ? optopt : code) - FIRST_OPTION;
    // getopt_long accepts abbreviations, which any new option could make ambiguous.
    if (index < 0 || !qn_text_is(word, strcspn(word, "="), chosen->options[index].name)) {
        refuse_unknown(chosen, word);
        return false;
    }
    const command_option *option = &chosen->options[index];
    const char *complaint = NULL;
    if (option->value == NULL && is_mistake) {
        complaint = "no value goes with";
    } else if (option->value != NULL && arguments->given[index]) {
        complaint = "only one value goes with";
    } else if (is_mistake) {
        complaint = "a value must follow";
    }
    if (complaint != NULL) {
        command_misused(chosen, complaint, option->name, NULL);
        return false;
    }
    arguments->given[index] = true;
    if (option->value != NULL) {
        arguments->values[index] = optarg;
    }
    return true;
}

exit_status command_run(const command *chosen, int argc, char **argv) {
    struct option options[MAX_OPTIONS + 1];
    list_options(chosen, options);
    // The operands overwrite words that have been read.
    command_arguments arguments = {.operands = argv + 1};
    opterr = 0;
    while (optind < argc) {
        char *word = argv[optind];
        if (command_asks_help(word)) {
            command_print_help(chosen);
            return STATUS_DONE;
        }
        // With "-", operands come in their turn, so options may follow them whatever
        // POSIXLY_CORRECT says.
        int code = getopt_long(argc, argv, "-:", options, NULL);
        if (code == -1) {
            break;
        }
        // A lone dash is refused as an option, since no command reads standard input by that name.
        if (code == OPERAND && word[0] != '-') {
            arguments.operands[arguments.operand_count++] = word;
        } else if (!take_option(chosen, word, code, &arguments)) {
            return STATUS_USAGE;
        }
    }
    // These follow "--".
    if (chosen->takes_script_words && arguments.operand_count > 0) {
        arguments.script_words = argv + optind;
        arguments.script_word_count = (size_t)(argc - optind);
    } else {
        for (int i = optind; i < argc; i++) {
            arguments.operands[arguments.operand_count++] = argv[i];
        }
    }
    if (arguments.operand_count < chosen->least_operands) {
        return command_misused(chosen, "too few arguments", NULL, NULL);
    }
    if (arguments.operand_count > chosen->most_operands) {
        return command_misused(chosen, "put quotes around an argument with spaces; one too many is",
                               arguments.operands[chosen->most_operands], NULL);
    }
    return chosen->run(&arguments);
}
