// Making the objects of worlds, with the methods of every part of the binding.
#ifndef QUOIN_LUA_MODULE_H
#define QUOIN_LUA_MODULE_H

#include "lua/runtime/world.h"

// Pushes an object for a mod's world, which the caller then puts into it.
qn_lua_world *qn_lua_new_mod_world(lua_State *L, qn_lua_runtime *runtime);

#endif
