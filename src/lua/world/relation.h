// Links, walks along them, and what acts on a whole subtree.
#ifndef QUOIN_LUA_WORLD_RELATION_H
#define QUOIN_LUA_WORLD_RELATION_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_relation_methods[];

#endif
