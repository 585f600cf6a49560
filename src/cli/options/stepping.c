#include "cli/options/stepping.h"

#include <quoin/world.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const number_rule rules[STEPPING_OPTIONS] = {
    [OPTION_STEPS] = {0, 1e15, 0, true, "--steps takes a whole number, not"},
    [OPTION_HZ] = {0.001, 1e6, 60, false, "--hz takes a number from 0.001 to 1000000, not"},
    [OPTION_DT] = {0, 1e15, 0, false, "--dt takes a number of seconds from 0 up, not"},
    [OPTION_THREADS] = {1, QN_MAX_THREADS, 1, true,
                        "--threads takes a whole number from 1 to 256, not"},
    [OPTION_MEMORY] = {1, (double)(SIZE_MAX >> 21), 0, true,
                       "--memory takes a whole number of MiB above 0, not"},
    [OPTION_INSTRUCTIONS] = {1, 1e15, 0, true, "--instructions takes a whole number above 0, not"},
};

bool stepping_read_numbers(const command *chosen, const command_arguments *arguments,
                           double numbers[STEPPING_OPTIONS]) {
    for (int option = 0; option < STEPPING_OPTIONS; option++) {
        if (!command_read_number(chosen, arguments->values[option], &rules[option],
                                 &numbers[option])) {
            return false;
        }
    }
    return true;
}

// Not by command_read_number, since a double does not hold every seed.
bool stepping_read_seed(const command *chosen, const char *word, uint64_t *seed) {
    if (word == NULL) {
        return true;
    }
    errno = 0;
    *seed = strtoull(word, NULL, 10);
    if (word[0] != '\0' && word[strspn(word, "0123456789")] == '\0' && errno == 0) {
        return true;
    }
    command_misused(chosen, "--seed takes a whole number from 0 to 2^64 - 1, not", word, NULL);
    return false;
}

bool stepping_has_work(const qn_world *world) {
    qn_system_info system;
    for (size_t i = 0; qn_system_at(world, i, &system); i++) {
        if (system.enabled && system.schedule == NULL) {
            return true;
        }
    }
    return false;
}
