// The calls of <quoin/grid.h>, as methods of the query whose matches act.
#ifndef QUOIN_LUA_QUERY_GRID_H
#define QUOIN_LUA_QUERY_GRID_H

#include "lua/runtime/call.h"

qn_lua_body qn_lua_grid_sum;
qn_lua_body qn_lua_grid_wander;
qn_lua_body qn_lua_grid_move_to_empty;
qn_lua_body qn_lua_grid_claim;

#endif
