// A call from C into a script, out of which no error is ever raised.
#ifndef QUOIN_LUA_CALL_INVOKE_H
#define QUOIN_LUA_CALL_INVOKE_H

#include "lua/runtime/call.h"

// As lua_pcall without a message handler, but within the limits. The function cannot yield. Loops
// that it leaves open are closed, which is an error if they could still have gone on.
int qn_lua_invoke(lua_State *L, qn_lua_runtime *runtime, int argument_count, int result_count);

// Replaces the error on top by a string. A __tostring method runs within the limits.
void qn_lua_stringify_error(lua_State *L, qn_lua_runtime *runtime);

// The same for a method that calls a script's function, and fails if that does.
void qn_lua_call_back(qn_lua_call *call, int argument_count, int result_count);

#endif
