// The part of the command that is written in Lua, in the folder `lua`.
#ifndef QUOIN_CLI_SESSION_EMBEDDED_H
#define QUOIN_CLI_SESSION_EMBEDDED_H

#include <lua.h>

// Keys in Lua's registry: the session's world, and the functions that two of the files return.
#define EMBEDDED_WORLD "quoin-cli.world"
#define EMBEDDED_INTERCEPT "quoin-cli.intercept"
#define EMBEDDED_RERUN "quoin-cli.rerun"

// The text of each file, which the build compiles in.
extern const char embedded_intercept[];
extern const char embedded_kinds[];
extern const char embedded_requires[];
extern const char embedded_rerun[];

// Pushes such a file without line numbers, so that an error's place is the line of the user's
// script. It may raise an error.
void embedded_load(lua_State *L, const char *source);

// A lua_CFunction that sets those keys. Call it once the global `world` is there and before any
// script, which might change the globals that the files use.
int embedded_open(lua_State *L);

#endif
