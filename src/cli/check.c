#include "command.h"
#include "session.h"

static exit_status run(const command_arguments *arguments) {
    exit_status status = STATUS_DONE;
    for (size_t i = 0; i < arguments->operand_count; i++) {
        session work;
        if (!session_open(&work) || !session_load(&work, arguments->operands[i])) {
            status = STATUS_FAILED;
        }
        session_close(&work);
    }
    return status;
}

const command check_command = {
    .name = "check",
    .usage = "FILE...",
    .summary = "Report each scene's errors, as file:line:column: message",
    .example = "quoin check levels/*.yaml",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
