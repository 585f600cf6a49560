// Logs of removals, despawns and links.
#ifndef QUOIN_LUA_WORLD_LOG_H
#define QUOIN_LUA_WORLD_LOG_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_log_methods[];

#endif
