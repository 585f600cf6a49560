#include "command.h"
#include "compare.h"
#include "session.h"

static exit_status run(const command_arguments *arguments) {
    session sides[2];
    bool loaded = true;
    for (size_t i = 0; i < 2; i++) {
        loaded &= session_open(&sides[i]) && session_load(&sides[i], arguments->operands[i]) &&
                  !sides[i].failed;
    }
    bool same = loaded && compare_worlds(sides[0].world, sides[1].world, stdout);
    session_close(&sides[0]);
    session_close(&sides[1]);
    return same ? STATUS_DONE : STATUS_FAILED;
}

const command diff_command = {
    .name = "diff",
    .usage = "A B",
    .summary = "Print what differs, by entity and field; the status is 1 if anything does",
    .example = "quoin diff level.yaml saved.yaml",
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
