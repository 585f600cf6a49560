#include "compile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_ARGUMENTS = 32,
    PATH_SIZE = 4096,
};

// Runs a command, with its standard output in `output` unless that is null.
static void run_command(const char *const *arguments, const char *output) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        if (output == NULL || freopen(output, "w", stdout) != NULL) {
            execvp(arguments[0], (char *const *)arguments);
        }
        _exit(127);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
        die("%s has failed", arguments[0]);
    }
}

static uint64_t read_number(const char *path) {
    char line[64];
    FILE *file = fopen(path, "r");
    if (file == NULL || fgets(line, sizeof line, file) == NULL) {
        die("the compiled program has printed nothing");
    }
    fclose(file);
    return strtoull(line, NULL, 10);
}

void time_compiling(bench_sample *sample, const char *source, const char *includes,
                    const char *archive) {
    char folder[] = "/tmp/quoin-bench-XXXXXX";
    if (mkdtemp(folder) == NULL) {
        die("cannot make a folder in /tmp");
    }
    char path[PATH_SIZE];
    char object[64];
    char program[64];
    char output[64];
    snprintf(path, sizeof path, "%s/%s", BENCH_COMPILE_FOLDER, source);
    snprintf(object, sizeof object, "%s/main.o", folder);
    snprintf(program, sizeof program, "%s/main", folder);
    snprintf(output, sizeof output, "%s/output", folder);

    const char *compile[MOST_ARGUMENTS] = {BENCH_CXX, "-std=c++17", "-O2", "-DNDEBUG",
                                           "-c",      path,         "-o",  object};
    size_t count = 8;
    char folders[PATH_SIZE];
    snprintf(folders, sizeof folders, "%s", includes);
    for (char *each = strtok(folders, "|"); each != NULL; each = strtok(NULL, "|")) {
        if (count + 3 > MOST_ARGUMENTS) {
            die("too many folders of headers");
        }
        compile[count++] = "-I";
        compile[count++] = each;
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        run_command(compile, NULL);
        sample_stop(sample, 1);
    }

    run_command((const char *[]){BENCH_CXX, "-pthread", "-o", program, object, archive, NULL},
                NULL);
    run_command((const char *[]){program, NULL}, output);
    sample->checksum = read_number(output);
    remove(object);
    remove(program);
    remove(output);
    rmdir(folder);
}
