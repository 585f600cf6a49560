// Running the built command in a folder of its own.
#ifndef QUOIN_TESTS_CLI_RUNNING_H
#define QUOIN_TESTS_CLI_RUNNING_H

#include "support/check.h"
#include "support/folder.h"

#include <stdio.h>

typedef struct outcome {
    int status;
    char out[32768];
    char err[4096];
} outcome;

// It closes `out`, which takes the command's standard output.
outcome run_command(const char *input, FILE *out, char **words);
#define QUOIN(...) QUOIN_FED("", __VA_ARGS__)
#define QUOIN_FED(input, ...) run_command(input, tmpfile(), (char *[]){"quoin", __VA_ARGS__, NULL})

void assert_prints(outcome result, const char *expected);
void assert_fails(outcome result, int status, const char *part);

#endif
