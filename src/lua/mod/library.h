// The part of Lua's standard library that a mod gets.
#ifndef QUOIN_LUA_MOD_LIBRARY_H
#define QUOIN_LUA_MOD_LIBRARY_H

#include <lua.h>

// Fills the globals of a mod's state. This may raise an error.
void qn_mod_open_library(lua_State *L);

#endif
