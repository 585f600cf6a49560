#define _XOPEN_SOURCE 700

#include "running.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "quoin-cli-XXXXXX";

int folder_enter(void **state) {
    (void)state;
    return mkdtemp(folder) == NULL || chdir(folder) != 0;
}

int folder_leave(void **state) {
    (void)state;
    DIR *files = chdir("..") == 0 ? opendir(folder) : NULL;
    if (files == NULL) {
        return -1;
    }
    for (const struct dirent *file; (file = readdir(files)) != NULL;) {
        (void)unlinkat(dirfd(files), file->d_name, 0);
    }
    return closedir(files) != 0 || rmdir(folder) != 0;
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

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
