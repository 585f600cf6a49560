// A world's methods for modules and mods.
#ifndef QUOIN_LUA_WORLD_MODULES_H
#define QUOIN_LUA_WORLD_MODULES_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_module_methods[];

#endif
