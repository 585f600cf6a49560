// A world's methods that concern it as a whole: its end, its memory and its queue.
#ifndef QUOIN_LUA_WORLD_WORLD_H
#define QUOIN_LUA_WORLD_WORLD_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_world_methods[];

#endif
