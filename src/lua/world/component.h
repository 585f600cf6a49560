// Registering components and relations, and asking about them.
#ifndef QUOIN_LUA_WORLD_COMPONENT_H
#define QUOIN_LUA_WORLD_COMPONENT_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_component_methods[];

#endif
