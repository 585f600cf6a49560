#define _XOPEN_SOURCE 700

#include "cli/commands/commands.h"
#include "cli/session/resume.h"
#include "cli/shell/prompt.h"
#include "cli/shell/verbs.h"
#include "cli/support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool run_interactive(shell *sh) {
    prompt *at = prompt_open(sh->work.world);
    if (at == NULL) {
        return !qn_fail(sh->work.world, QN_ERROR_IO, "cannot set up the terminal");
    }
    (void)fputs("Type a query, or help.\n", stderr);
    qn_writer copy = text_writer();
    while (!sh->ended) {
        const char *line = prompt_read(at);
        if (line == NULL) {
            break;
        }
        copy.length = 0;
        qn_write_text(&copy, line);
        verbs_run_line(sh, copy.buffer);
        (void)fflush(stdout);
    }
    qn_writer_free(&copy);
    prompt_close(at);
    return true;
}

// It flushes after each line, so that a program can hold a conversation through pipes.
static bool run_piped(shell *sh) {
    char *line = NULL;
    size_t capacity = 0;
    for (size_t number = 1; !sh->ended; number++) {
        ssize_t length = getline(&line, &capacity, stdin);
        if (length < 0) {
            break;
        }
        if (strlen(line) != (size_t)length) {
            qn_fail(sh->work.world, QN_ERROR_INVALID, "a line cannot hold a zero byte");
        } else if (number == 1 && strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
            verbs_run_line(sh, line + strlen(BYTE_ORDER_MARK));
        } else {
            verbs_run_line(sh, line);
        }
        sh->ended |= fflush(stdout) != 0;
        if (sh->work.failed) {
            (void)fprintf(stderr, "quoin: line %zu of the input failed\n", number);
            sh->input_failed = true;
        }
    }
    if (!sh->ended && !feof(stdin)) {
        qn_fail(sh->work.world, QN_ERROR_IO, "cannot read the input: %s", strerror(errno));
        sh->input_failed = true;
    }
    free(line);
    return !sh->input_failed;
}

static exit_status run(const command_arguments *arguments) {
    shell sh = {0};
    bool done = session_open(&sh.work);
    sh.work.may_save = true;
    done = done && resume_load_files(&sh.work, arguments->operands, arguments->operand_count);
    if (done) {
        done =
            isatty(STDIN_FILENO) && isatty(STDERR_FILENO) ? run_interactive(&sh) : run_piped(&sh);
    }
    session_close(&sh.work);
    free((void *)sh.readers.items);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const command shell_command = {
    .name = "shell",
    .usage = "[FILE...]",
    .summary = "Query and update a world at a prompt, or from piped lines",
    .example = "echo 'mut Health, Player; Health.hp += 10' | quoin shell level.yaml",
    .most_operands = SIZE_MAX,
    .run = run,
};
