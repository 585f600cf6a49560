// `quoin-cluster run`, for a process in which MPI has been started.
#ifndef QUOIN_CLUSTER_RUN_H
#define QUOIN_CLUSTER_RUN_H

#include "cli/options/command.h"

extern const command cluster_run_command;

// Drops what this process prints until its arguments have been found to be in order.
void cluster_silence_until_run(void);

#endif
