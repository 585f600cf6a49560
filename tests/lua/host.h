// A Lua state with a fixture's world attached as `world`. Closing it fails the test if it leaked.
#ifndef QUOIN_TESTS_LUA_HOST_H
#define QUOIN_TESTS_LUA_HOST_H

#include "support/fixture.h"

#include <quoin/lua.h>

#include <lauxlib.h>

// It must not move while open.
typedef struct host {
    lua_State *L;
    counting_allocator allocator; // Lua's, and so that of scripts' own worlds
    char error[2048];             // of the last script
    bool warned;
    bool expects_warnings;
} host;

// Scripts can require the files of this folder. `world` may be null.
void host_open(host *in, qn_world *world);
void host_close(host *in);

// Runs a script named "script", and returns as qn_lua_pcall does. It keeps no results.
int host_try(host *in, const char *script);

#define assert_runs(in, script) check_runs(in, script, __FILE__, __LINE__)
void check_runs(host *in, const char *script, const char *file, int line);

#define assert_script_fails(in, script, part) \
    (assert_int_not_equal(host_try(in, script), LUA_OK), assert_contains((in)->error, part))

#endif
