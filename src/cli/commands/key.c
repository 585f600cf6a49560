#include "cli/commands/commands.h"
#include "cli/session/session.h"

#include <quoin/token.h>

static exit_status run(const command_arguments *arguments) {
    session work = {0};
    qn_secret key;
    bool done = session_open(&work) && qn_key_make(work.world, &key) == QN_OK &&
                qn_secret_save(work.world, arguments->operands[0], key.text) == QN_OK;
    session_close(&work);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const command key_command = {
    .name = "key",
    .usage = "FILE",
    .summary = "Write a new key, by which a server admits clients, to a new private file",
    .example = "quoin key server.key",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
