// Queries written as Lua tables. They are spelt out as text, so they cannot mean anything else.
#ifndef QUOIN_LUA_QUERY_FILTER_H
#define QUOIN_LUA_QUERY_FILTER_H

#include "lua/runtime/call.h"

// The module's functions, each of which joins filters into the text of one.
qn_lua_body qn_lua_all;
qn_lua_body qn_lua_any;
qn_lua_body qn_lua_none;

// Pushes the text of a query that is given as text, or as a table of `fetch` and `filter`.
const char *qn_lua_push_query_text(qn_lua_call *call, int index);

// Pushes one name, or a list of them, as words parted by spaces.
const char *qn_lua_push_words(qn_lua_call *call, int index, const char *what);

#endif
