// Showing a session's world in a browser, for `--inspect`.
#ifndef QUOIN_CLI_LIVE_INSPECT_H
#define QUOIN_CLI_LIVE_INSPECT_H

#include "cli/options/command.h"

#include <quoin/inspect.h>

#define INSPECT_OPTION \
    { "--inspect", "Show the world in a browser, at this port; 0 takes any", "PORT" }

extern const number_rule inspect_port_rule;

// Prints the address, or else why there is none.
qn_inspector *inspect_open(qn_world *world, const qn_inspector_desc *desc);

// Answers requests until about `due`, and at least once. Without an inspector it returns at once.
void inspect_until(qn_inspector *inspector, double due);

#endif
