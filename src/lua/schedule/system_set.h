// The methods of a world for sets of systems, and for its clock.
#ifndef QUOIN_LUA_SCHEDULE_SYSTEM_SET_H
#define QUOIN_LUA_SCHEDULE_SYSTEM_SET_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_system_set_methods[];

#endif
