// Observers and events.
#ifndef QUOIN_LUA_WORLD_OBSERVER_H
#define QUOIN_LUA_WORLD_OBSERVER_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_observer_methods[];

#endif
