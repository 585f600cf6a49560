// Following the files that watched scripts require; lua/requires.lua keeps the account.
#ifndef QUOIN_CLI_SESSION_REQUIRES_H
#define QUOIN_CLI_SESSION_REQUIRES_H

#include "cli/session/session.h"

#include <lua.h>

// Replaces the state's `require`. Call it before any script. It may raise an error.
void requires_open(lua_State *L, session *work);

// Calls the function of that name in requires.lua with a path, which may be null, and returns
// whether the result is true. It prints why it fails.
bool requires_call(session *work, const char *function, const char *path);

#endif
