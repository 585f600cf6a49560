// Summarising a query's matches.
#ifndef QUOIN_LUA_QUERY_SUMMARY_H
#define QUOIN_LUA_QUERY_SUMMARY_H

#include "lua/runtime/call.h"

// q:summary(text [, options])
qn_lua_body qn_lua_summary;

#endif
