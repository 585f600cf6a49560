// Prefabs.
#ifndef QUOIN_LUA_SCENE_PREFAB_H
#define QUOIN_LUA_SCENE_PREFAB_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_prefab_methods[];

#endif
