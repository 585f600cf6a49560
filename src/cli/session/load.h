// Opening files into a session's world. These print why they fail.
#ifndef QUOIN_CLI_SESSION_LOAD_H
#define QUOIN_CLI_SESSION_LOAD_H

#include "cli/session/session.h"

// A file is a scene, unless its name ends in .lua or .qns.
bool session_load(session *work, const char *path);

// As session_load, which merges a snapshot into a world that has entities.
bool session_replace_world(session *work, const char *snapshot_path);

bool session_names_snapshot(const char *path);

// Whether two paths lead to one file that exists.
bool session_is_same_file(const char *first, const char *second);

#endif
