#include "command.h"
#include "session.h"

static exit_status run(const command_arguments *arguments) {
    session work;
    bool done = session_open(&work);
    work.save_path = arguments->operands[1];
    done = done && session_load(&work, arguments->operands[0]) && session_save(&work);
    session_close(&work);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const command convert_command = {
    .name = "convert",
    .usage = "IN OUT",
    .summary = "Load a file and save its world, as JSON if OUT ends in .json and else as YAML",
    .example = "quoin convert level.glb level.yaml",
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
