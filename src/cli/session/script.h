// Running Lua files on a session's world.
#ifndef QUOIN_CLI_SESSION_SCRIPT_H
#define QUOIN_CLI_SESSION_SCRIPT_H

#include "cli/session/session.h"

bool script_has_extension(const char *path);

// A call by which a script sets up the session's world; lua/intercept.lua lists them.
typedef struct script_call {
    const char *name;
    const char *text; // its first argument, if that is a string
    bool has_host;    // its options have `under`
} script_call;

typedef struct script_listener {
    bool (*allows)(const script_call *call, void *context); // false makes the call an error
    void *context;
} script_listener;

// The scripts of a session share one Lua state, which the first makes. These print why they fail.
// `listener` may be null. A script is the module that its path names.
bool script_run(session *work, const char *path, const script_listener *listener);

// Compiles it, and runs none of it.
bool script_check(session *work, const char *path);

// For a session that reruns its scripts. After the first, the second says which scripts must run
// again: the edited file itself, and those that require it.
void script_note_edit(session *work, const char *path);
bool script_is_outdated(session *work, const char *path);

// Whether one has called `world:stop()`.
bool script_has_stopped(const session *work);

#endif
