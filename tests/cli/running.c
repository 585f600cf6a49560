#define _XOPEN_SOURCE 700

#include "running.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_back(FILE *file, char *text, size_t capacity) {
    rewind(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    assert_int_equal(fclose(file), 0);
}

outcome run_command(const char *input, FILE *out, char **words) {
    FILE *in = tmpfile();
    FILE *err = tmpfile();
    assert_true(in != NULL && out != NULL && err != NULL && fputs(input, in) >= 0);
    rewind(in);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(in), STDIN_FILENO);
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        execv(QUOIN_COMMAND, words);
        _exit(127);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    outcome result = {.status = WEXITSTATUS(status)};
    assert_int_equal(fclose(in), 0);
    read_back(out, result.out, sizeof result.out);
    read_back(err, result.err, sizeof result.err);
    return result;
}

void assert_prints(outcome result, const char *expected) {
    assert_string_equal(result.err, "");
    assert_same_text(result.out, expected);
    assert_int_equal(result.status, 0);
}

void assert_fails(outcome result, int status, const char *part) {
    assert_contains(result.err, part);
    assert_string_equal(result.out, "");
    assert_int_equal(result.status, status);
}
