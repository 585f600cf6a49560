// The method `map` of a query: a loop that hands a function the values of fields, and stores what
// it returns. It makes no views, so it leaves no garbage, and a script has nothing to keep.
#ifndef QUOIN_LUA_QUERY_MAP_H
#define QUOIN_LUA_QUERY_MAP_H

#include "lua/runtime/call.h"

qn_lua_body qn_lua_map;

// How many fields the call's first argument names. It raises an error if those are too many.
int qn_lua_count_fields(qn_lua_call *call);

#endif
