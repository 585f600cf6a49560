// Entities, their components, and resources.
#ifndef QUOIN_LUA_WORLD_ENTITY_H
#define QUOIN_LUA_WORLD_ENTITY_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_entity_methods[];

#endif
