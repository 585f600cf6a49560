// What a save's temporary file is called, so that a later save knows one that was left behind.
#ifndef QUOIN_SDK_FILE_TEMPORARY_H
#define QUOIN_SDK_FILE_TEMPORARY_H

#include <stdbool.h>
#include <stdio.h>

enum {
    QN_TEMPORARY_NAME_SIZE = 64,
    QN_TEMPORARY_ATTEMPTS = 1000,
};

static inline void qn_temporary_name(char *name, unsigned long process, int attempt) {
    (void)snprintf(name, QN_TEMPORARY_NAME_SIZE, ".quoin-%lu-%d.tmp", process, attempt);
}

static inline bool qn_is_temporary_name(const char *name) {
    int length = 0;
    (void)sscanf(name, ".quoin-%*[0123456789]-%*[0123456789].tmp%n", &length);
    return length > 0 && name[length] == '\0';
}

#endif
