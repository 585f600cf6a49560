// A world's methods for modules and mods.
#ifndef QUOIN_LUA_SCHEDULE_MODULES_H
#define QUOIN_LUA_SCHEDULE_MODULES_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_module_methods[];

#endif
