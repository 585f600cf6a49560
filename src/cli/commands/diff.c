#include "cli/commands/commands.h"
#include "cli/compare/compare.h"
#include "cli/session/load.h"
#include "cli/session/session.h"
#include "cli/support/text.h"

#include <quoin/state.h>

enum {
    OPTION_EXACT
};

static bool compare_exactly(qn_world *first, qn_world *second, FILE *stream) {
    qn_difference difference;
    bool compared = qn_world_compare(first, second, &difference) == QN_OK;
    if (difference.found) {
        qn_writer out = text_writer();
        text_write_printable(&out, difference.message);
        qn_write_text(&out, "\n");
        (void)text_flush(&out, stream);
        qn_writer_free(&out);
    }
    return compared && !difference.found;
}

static exit_status run(const command_arguments *arguments) {
    session sides[2];
    bool loaded = true;
    for (size_t i = 0; i < 2; i++) {
        loaded &= session_open(&sides[i]) && session_load(&sides[i], arguments->operands[i]) &&
                  !sides[i].failed;
    }
    bool same = false;
    if (loaded && arguments->given[OPTION_EXACT]) {
        same = compare_exactly(sides[0].world, sides[1].world, stdout);
    } else if (loaded) {
        same = compare_worlds(sides[0].world, sides[1].world, stdout);
    }
    session_close(&sides[0]);
    session_close(&sides[1]);
    return same ? STATUS_DONE : STATUS_FAILED;
}

const command diff_command = {
    .name = "diff",
    .usage = "A B [--exact]",
    .summary = "Print what differs, by entity and field; the status is 1 if anything does",
    .example = "quoin diff level.yaml saved.yaml",
    .options =
        {[OPTION_EXACT] = {"--exact",
                           "Compare by handle, order included, and print only the first difference",
                           NULL}},
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
