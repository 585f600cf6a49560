// The methods of a query that give its items: `each` as views, and `match` as copies.
#ifndef QUOIN_LUA_QUERY_EACH_H
#define QUOIN_LUA_QUERY_EACH_H

#include "lua/runtime/call.h"

qn_lua_body qn_lua_each;
qn_lua_body qn_lua_match;

#endif
