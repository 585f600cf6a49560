// The methods of a world for states.
#ifndef QUOIN_LUA_SCHEDULE_GAME_STATE_H
#define QUOIN_LUA_SCHEDULE_GAME_STATE_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_game_state_methods[];

#endif
