// What `quoin run` and `quoin-cluster run` share: how they read the options for stepping.
#ifndef QUOIN_CLI_OPTIONS_STEPPING_H
#define QUOIN_CLI_OPTIONS_STEPPING_H

#include "cli/options/command.h"

#include <quoin/system.h>

// Each command numbers its own options from STEPPING_OPTIONS on.
enum {
    OPTION_STEPS,
    OPTION_HZ,
    OPTION_DT,
    OPTION_THREADS,
    OPTION_MEMORY,
    OPTION_INSTRUCTIONS,
    STEPPING_OPTIONS
};

// These two complain of a bad value. A null `word` leaves the seed as it is.
bool stepping_read_numbers(const command *chosen, const command_arguments *arguments,
                           double numbers[STEPPING_OPTIONS]);
bool stepping_read_seed(const command *chosen, const char *word, uint64_t *seed);

// Whether a step has a system to run. Without --steps, a run ends when it has none.
bool stepping_has_work(const qn_world *world);

#endif
