// Random streams, and the world's seed.
#ifndef QUOIN_LUA_WORLD_RANDOM_H
#define QUOIN_LUA_WORLD_RANDOM_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_random_methods[];

#endif
