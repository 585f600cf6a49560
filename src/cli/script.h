// Running Lua files on a session's world.
#ifndef QUOIN_CLI_SCRIPT_H
#define QUOIN_CLI_SCRIPT_H

#include "session.h"

bool script_is_named(const char *path);

// The scripts of a session share one Lua state, which the first makes. It prints why it fails.
bool script_run(session *work, const char *path);

void script_close(session *work);

#endif
