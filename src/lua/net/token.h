// The module's functions that make keys and tokens.
#ifndef QUOIN_LUA_NET_TOKEN_H
#define QUOIN_LUA_NET_TOKEN_H

#include "lua/runtime/call.h"

qn_lua_body qn_lua_key;
qn_lua_body qn_lua_token;

#endif
