// A world's methods for indexes and spaces.
#ifndef QUOIN_LUA_WORLD_INDEX_H
#define QUOIN_LUA_WORLD_INDEX_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_index_methods[];

#endif
