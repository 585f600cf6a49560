// Whole columns as Lua lists: taking them from a query, and writing one back.
#ifndef QUOIN_LUA_QUERY_COLUMNS_H
#define QUOIN_LUA_QUERY_COLUMNS_H

#include "lua/object/class.h"

qn_lua_body qn_lua_columns;

extern const qn_lua_method qn_lua_column_methods[];

#endif
