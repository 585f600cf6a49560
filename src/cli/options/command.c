#include "cli/options/command.h"
#include "cli/support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    HELP_COLUMN = 18
};

size_t command_option_count(const command *chosen) {
    for (size_t i = 0; i < MAX_OPTIONS; i++) {
        if (chosen->options[i].name == NULL) {
            return i;
        }
    }
    return MAX_OPTIONS;
}

static const char *program_of(const command *chosen) {
    return chosen != NULL && chosen->program != NULL ? chosen->program : "quoin";
}

exit_status command_misused(const command *chosen, const char *complaint, const char *word,
                            const char *nearest) {
    qn_writer message = text_writer();
    qn_write_format(&message, "%s: ", program_of(chosen));
    qn_write_text(&message, complaint);
    if (word != NULL) {
        qn_write_text(&message, " '");
        text_write_printable(&message, word);
        qn_write_text(&message, "'");
    }
    (void)text_flush(&message, stderr);
    qn_writer_free(&message);
    if (nearest != NULL) {
        (void)fprintf(stderr, "; did you mean '%s'?", nearest);
    }
    if (chosen != NULL) {
        (void)fprintf(stderr, "\nUsage: %s %s %s\n", program_of(chosen), chosen->name,
                      chosen->usage);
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
    bool is_number = end != word && *end == '\0';
    bool in_range = *number >= rule->least && *number <= rule->most;
    if (is_number && in_range && (!rule->whole || *number == (double)(uint64_t)*number)) {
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
    printf("Usage: %s %s %s\n\n%s\n\nOptions:\n", program_of(chosen), chosen->name, chosen->usage,
           chosen->summary);
    for (size_t i = 0; i < command_option_count(chosen); i++) {
        print_option(&chosen->options[i]);
    }
    print_option(&(command_option){.name = "--help", .help = "Print this help"});
    printf("\nExample:\n  %s\n", chosen->example);
}
