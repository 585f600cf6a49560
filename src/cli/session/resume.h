// Loading a command's files so that a saved run is resumed, and not added to the world that its
// script or its level sets up.
#ifndef QUOIN_CLI_SESSION_RESUME_H
#define QUOIN_CLI_SESSION_RESUME_H

#include "cli/session/session.h"

// Loads the files in order, into a session that has none yet. It may move a snapshot to a later
// place in `paths`, and restart the session. It prints why it fails.
bool resume_load_files(session *work, char **paths, size_t count);

#endif
