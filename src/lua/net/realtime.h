// The methods of a server and a client that go with a declaration.
#ifndef QUOIN_LUA_NET_REALTIME_H
#define QUOIN_LUA_NET_REALTIME_H

#include "lua/runtime/call.h"

int qn_lua_declare_server(lua_State *L, qn_lua_call *call);
int qn_lua_simulate(lua_State *L, qn_lua_call *call);
int qn_lua_as_seen(lua_State *L, qn_lua_call *call);

int qn_lua_declare_client(lua_State *L, qn_lua_call *call);
int qn_lua_advance(lua_State *L, qn_lua_call *call);

#endif
