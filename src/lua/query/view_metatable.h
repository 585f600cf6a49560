// What a script's operations on a view do.
#ifndef QUOIN_LUA_QUERY_VIEW_METATABLE_H
#define QUOIN_LUA_QUERY_VIEW_METATABLE_H

#include <lua.h>

// It is made on first use.
void qn_lua_push_view_metatable(lua_State *L);

#endif
