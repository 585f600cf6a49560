// Systems and schedules.
#ifndef QUOIN_LUA_WORLD_SYSTEM_H
#define QUOIN_LUA_WORLD_SYSTEM_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_system_methods[];

#endif
