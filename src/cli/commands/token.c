#include "cli/commands/commands.h"
#include "cli/session/session.h"

#include <quoin/token.h>

#include <stdio.h>

enum {
    OPTION_KEY,
    OPTION_SECONDS,
    OPTION_OUT,
};

static bool issue(const qn_world *world, const qn_token_desc *desc, const char *path) {
    qn_secret token;
    if (qn_token_make(world, desc, &token) != QN_OK) {
        return false;
    }
    if (path != NULL) {
        return qn_secret_save(world, path, token.text) == QN_OK;
    }
    printf("%s\n", token.text);
    return true;
}

static exit_status run(const command_arguments *arguments) {
    static const number_rule seconds_rule = {1, 1e10, 60, true,
                                             "--seconds takes a whole number above 0, not"};
    qn_token_desc desc = {.key_file = arguments->values[OPTION_KEY],
                          .user = arguments->operands[0]};
    if (desc.key_file == NULL) {
        return command_misused(&token_command, "--key must name the key's file", NULL, NULL);
    }
    if (!command_read_number(&token_command, arguments->values[OPTION_SECONDS], &seconds_rule,
                             &desc.seconds)) {
        return STATUS_USAGE;
    }
    session work = {0};
    bool done = session_open(&work) && issue(work.world, &desc, arguments->values[OPTION_OUT]);
    session_close(&work);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const command token_command = {
    .name = "token",
    .usage = "USER --key FILE [--seconds N] [--out FILE]",
    .summary = "Print a token that admits one client, as that user, to a server with the key",
    .example = "quoin token ann --key server.key --seconds 300 --out ann.token",
    .options =
        {
            [OPTION_KEY] = {"--key", "The file that quoin key wrote", "FILE"},
            [OPTION_SECONDS] = {"--seconds", "The time there is to connect with it; default: 60",
                                "N"},
            [OPTION_OUT] = {"--out", "Write it to a new private file instead", "FILE"},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
