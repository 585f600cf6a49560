// Switching components off and on.
#ifndef QUOIN_LUA_WORLD_TOGGLE_H
#define QUOIN_LUA_WORLD_TOGGLE_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_toggle_methods[];

#endif
