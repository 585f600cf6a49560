// The limit on instructions.
//
// Lua calls no hook within a hook. An error that a hook raises therefore leaves them off while a
// message handler runs, and for good in a coroutine that it ends, whose __close methods may yet
// run. Neither could be stopped, so neither is allowed to start.
#ifndef QUOIN_LUA_CALL_LIMIT_H
#define QUOIN_LUA_CALL_LIMIT_H

#include "lua/runtime/runtime.h"

QN_INLINE bool qn_lua_is_over_limit(const qn_lua_runtime *runtime) {
    uint64_t limit = runtime->limits.instructions;
    return runtime->is_halted || (limit != 0 && runtime->instructions > limit);
}

// Makes a thread count its instructions if there is a limit, and else take the hook of `from`.
void qn_lua_install_hook(const qn_lua_runtime *runtime, lua_State *thread, lua_State *from);

// Whether closing the thread's variables might run a script's function. It allocates no object.
bool qn_lua_may_close_with_script(lua_State *thread);

#endif
