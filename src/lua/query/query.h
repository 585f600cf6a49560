// Making queries, and their methods.
#ifndef QUOIN_LUA_QUERY_QUERY_H
#define QUOIN_LUA_QUERY_QUERY_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_query_methods[];

extern const qn_lua_class qn_lua_query_class;

#endif
