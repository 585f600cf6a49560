// Queries as a script gives them: text, or a table with lists of fetches and filters.
#ifndef QUOIN_LUA_QUERY_FILTER_H
#define QUOIN_LUA_QUERY_FILTER_H

#include "lua/runtime/call.h"
#include "sdk/query.h"

// The module's functions, each of which joins filters into the text of one. They give a string and
// not a tree, because scripts compare it, search it and put it in table.concat, which no other Lua
// value can stand in for. A server and a diff writer take their filters only as text, too.
qn_lua_body qn_lua_all;
qn_lua_body qn_lua_any;
qn_lua_body qn_lua_none;

// One of the two is null.
typedef struct qn_lua_query_source {
    const char *text;            // lasts while the value stays on the stack
    const qn_query_lists *lists; // lasts until the call ends
} qn_lua_query_source;

// Reads a query that is given as text, or as a table of `fetch` and `filter`. It refuses one that
// a mod may not run.
qn_lua_query_source qn_lua_read_query(qn_lua_call *call, int index);

// Pushes one name, or a list of them, as words parted by spaces.
const char *qn_lua_push_words(qn_lua_call *call, int index, const char *what);

#endif
