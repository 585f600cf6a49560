// `w:history()`, and the object that it gives.
#ifndef QUOIN_LUA_STATE_HISTORY_H
#define QUOIN_LUA_STATE_HISTORY_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_history_methods[];

#endif
