// Making a call from Lua into the library, and turning what fails during it into one error.
#ifndef QUOIN_LUA_CALL_ENTER_H
#define QUOIN_LUA_CALL_ENTER_H

#include "lua/lifetime/handles.h"

// Runs `body` on the whole stack, whose first value must keep `wrapper` alive. For a lua_CFunction
// to return through. `wrapper` is null for a function of the module.
int qn_lua_enter(lua_State *L, qn_lua_world *wrapper, void *handle, const char *name,
                 qn_lua_body *body);

// The same for a method of the object that is the first value, to which its memory is attributed.
int qn_lua_enter_object(lua_State *L, qn_lua_object *object, const char *name, qn_lua_body *body);

// A call without a body, which saves the lua_pcall. It is for a lua_CFunction that has read its
// arguments already, and whose world qn_lua_is_ready. Between the two it may call the library, but
// may not raise an error, take scratch memory or defer changes. The second raises what failed.
void qn_lua_begin_call(qn_lua_call *call, lua_State *L, qn_lua_world *wrapper, const char *name);
void qn_lua_end_call(qn_lua_call *call);

// Reports a callback's error, which is on top of the stack as its value and then as its message,
// and pops both. A script's call that fails by it raises the value itself, unless that is a string.
void qn_lua_report(lua_State *L, const qn_lua_world *wrapper, const qn_world *world,
                   qn_status status);

#endif
