#include "cli/commands/commands.h"
#include "cli/session/load.h"
#include "cli/session/save.h"
#include "cli/session/session.h"

enum {
    OPTION_COMPRESS
};

static exit_status run(const command_arguments *arguments) {
    if (arguments->given[OPTION_COMPRESS] && !session_names_snapshot(arguments->operands[1])) {
        return command_misused(&convert_command, "only a snapshot can be compressed, not",
                               arguments->operands[1], NULL);
    }
    if (!session_may_save_after(arguments->operands[1], arguments->operands, 1)) {
        return STATUS_FAILED;
    }
    session work;
    bool done = session_open(&work);
    work.save_path = arguments->operands[1];
    work.compress = arguments->given[OPTION_COMPRESS];
    done = done && session_load(&work, arguments->operands[0]) && session_save(&work);
    session_close(&work);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const command convert_command = {
    .name = "convert",
    .usage = "IN OUT [--compress]",
    .summary = "Load a file and save its world, as a snapshot (.qns), JSON (.json) or YAML (.yaml)",
    .example = "quoin convert level.glb level.yaml",
    .options = {[OPTION_COMPRESS] = {"--compress", "Compress the snapshot", NULL}},
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
