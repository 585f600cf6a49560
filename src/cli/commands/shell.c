#define _XOPEN_SOURCE 700

#include "cli/options/command.h"
#include "cli/output/text.h"
#include "cli/session/resume.h"
#include "cli/shell/prompt.h"
#include "cli/shell/verbs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool converse(shell *sh) {
    prompt *at = prompt_open(sh->work.world);
    if (at == NULL) {
        return !qn_fail(sh->work.world, QN_ERROR_IO, "cannot set up the terminal");
    }
    (void)fputs("Type a query, or help.\n", stderr);
    text copy = {0};
    for (const char *line; !sh->ended && (line = prompt_read(at)) != NULL;) {
        copy.length = 0;
        text_add(&copy, line);
        verbs_obey(sh, copy.bytes);
        (void)fflush(stdout);
    }
    text_free(&copy);
    prompt_close(at);
    return true;
}

// It flushes after each line, so that a program can hold a conversation through pipes.
static bool obey_input(shell *sh) {
    bool failed = false;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    for (size_t number = 1; !sh->ended && (length = getline(&line, &capacity, stdin)) >= 0;
         number++) {
        sh->work.failed = false;
        if (strlen(line) != (size_t)length) {
            qn_fail(sh->work.world, QN_ERROR_INVALID, "a line cannot hold a zero byte");
        } else {
            verbs_obey(sh, line + (number == 1 && strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0));
        }
        sh->ended |= fflush(stdout) != 0;
        if (sh->work.failed) {
            (void)fprintf(stderr, "quoin: line %zu of the input failed\n", number);
            failed = true;
        }
    }
    if (!sh->ended && !feof(stdin)) {
        failed = qn_fail(sh->work.world, QN_ERROR_IO, "cannot read the input: %s", strerror(errno));
    }
    free(line);
    return !failed;
}

static exit_status run(const command_arguments *arguments) {
    shell sh = {0};
    bool done = session_open(&sh.work) &&
                resume_load_files(&sh.work, arguments->operands, arguments->operand_count);
    if (done) {
        done = isatty(STDIN_FILENO) && isatty(STDERR_FILENO) ? converse(&sh) : obey_input(&sh);
    }
    session_close(&sh.work);
    free((void *)sh.readers);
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
