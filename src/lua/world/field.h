// Field accessors: one field of a component, which a script indexes by entity.
#ifndef QUOIN_LUA_WORLD_FIELD_H
#define QUOIN_LUA_WORLD_FIELD_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_field_methods[];

#endif
