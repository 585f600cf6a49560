#include "cli/commands/commands.h"
#include "cli/session/load.h"
#include "cli/session/script.h"
#include "cli/session/session.h"

static bool check_file(session *work, const char *path) {
    return script_has_extension(path) ? script_check(work, path) : session_load(work, path);
}

static exit_status run(const command_arguments *arguments) {
    exit_status status = STATUS_DONE;
    for (size_t i = 0; i < arguments->operand_count; i++) {
        const char *path = arguments->operands[i];
        session work;
        if (!session_open(&work) || !check_file(&work, path)) {
            status = STATUS_FAILED;
        }
        session_close(&work);
    }
    return status;
}

const command check_command = {
    .name = "check",
    .usage = "FILE...",
    .summary = "Report each file's errors, as file:line:column: message; scripts are not run",
    .example = "quoin check levels/*.yaml",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
