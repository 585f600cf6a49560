// A scene that a run saves holds what its scripts spawned, but no handles, so it cannot resume the
// run. It names those scripts in the resource QuoinRun, lest they spawn it all again beside it.
#ifndef QUOIN_CLI_SESSION_SPAWNERS_H
#define QUOIN_CLI_SESSION_SPAWNERS_H

#include "cli/session/session.h"

// Notes a script that has made entities. The path must last as long as the session.
void spawners_add(session *work, const char *path);

// Fails, and prints why, if the world has a scene that was saved from a run of such a script.
bool spawners_check(session *work);

// Adds those scripts to the resource, before a save.
bool spawners_record(session *work);

#endif
