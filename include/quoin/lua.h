// Lua 5.4 scripts in a C host. Link with quoin-lua and with Lua itself.
//
// A Lua state and its worlds belong to one thread at a time. Scripts may run wherever the world
// itself may be used, and so not in a system that is not exclusive.
#ifndef QUOIN_LUA_H
#define QUOIN_LUA_H

#include "base.h"

QN_BEGIN_DECLARATIONS

struct lua_State;

// Opens the module, for luaL_requiref or package.preload. Like any such function it may raise a Lua
// error; the others here never do.
QN_API int luaopen_quoin(struct lua_State *L);

// Lets scripts `require "quoin"`, and gives them the host's world as the global variable `name`.
// Refused while the world queues its changes.
//
// The host keeps the world, and may end the two in either order. Closing the state removes the
// systems, observers and modules that scripts added. Once the world is destroyed, using it is a Lua
// error.
//
// Scripts reach files and sockets through Quoin only while the state's global io.open is Lua's own.
// They cannot migrate the host's C structs, or replace or remove its systems and observers.
QN_API qn_status qn_lua_attach(struct lua_State *L, qn_world *world, const char *name);

// The world at a stack index, whoever made it. Null for a closed world and for any other value.
QN_API qn_world *qn_lua_to_world(struct lua_State *L, int index);

// Whether a script has called `stop` on that attached world. Nothing else comes of that call: it
// is for the host to end its loop.
QN_API bool qn_lua_has_stopped(struct lua_State *L, const qn_world *world);

// Zero means no limit. They guard against mistakes; for other people's code, see mod.h.
typedef struct qn_lua_limits {
    size_t memory;         // bytes in the Lua state and in the worlds that scripts make
    uint64_t instructions; // in one call from the host, with all that it sets off
} qn_lua_limits;

// Sets the limits, which hold within qn_lua_pcall and within scripts' systems and observers. Call
// it before any script: a coroutine made while there was no limit is never counted. It takes the
// place of any debug hook there. Fails only for lack of memory.
QN_API qn_status qn_lua_set_limits(struct lua_State *L, const qn_lua_limits *limits);

// Calls a function as lua_pcall does without a message handler, but within the limits. An error is
// always a string, which says where a limit was passed. A loop over a query that the function
// leaves open in a coroutine is closed, which is an error if that could still be resumed.
//
// Call scripts through this. In a system or an observer of the host's, nothing else is safe.
QN_API int qn_lua_pcall(struct lua_State *L, int argument_count, int result_count);

QN_END_DECLARATIONS

#endif
