// A script has the powers of its Lua state: without `io` it reaches no file or socket.
#ifndef QUOIN_LUA_POWERS_H
#define QUOIN_LUA_POWERS_H

#include "call.h"

// Whether the global `io.open` is Lua's own, which no script can bring about by itself.
bool qn_lua_has_io(qn_lua_call *call);

// Raises an error unless it is. For every call that reaches a file or a socket.
void qn_lua_need_io(qn_lua_call *call);

#endif
