// The functions of `string` and `table` that could run for ever without a call or an instruction.
// Each is replaced by one that first counts the work against the mod's limits.
#ifndef QUOIN_LUA_MOD_METERED_H
#define QUOIN_LUA_MOD_METERED_H

#include <lauxlib.h>

// Each function's upvalue is the one that it replaces.
extern const luaL_Reg qn_mod_metered_strings[];
extern const luaL_Reg qn_mod_metered_tables[];

// Calls such an upvalue in the running function's place, with the stack as it is.
int qn_mod_call_original(lua_State *L);

#endif
