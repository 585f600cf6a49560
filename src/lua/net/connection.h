// The arguments and results that the two sides of a connection, a peer and a client, have alike.
#ifndef QUOIN_LUA_NET_CONNECTION_H
#define QUOIN_LUA_NET_CONNECTION_H

#include "lua/runtime/call.h"

#include <quoin/realtime.h>
#include <quoin/transport.h>

qn_peer_desc qn_lua_peer_options(qn_lua_call *call, int options);

// The last arguments of `send`, from 2 on.
qn_value qn_lua_message(qn_lua_call *call, qn_delivery *delivery);

// Each pushes a method's results, and returns their number.
int qn_lua_push_datagrams(lua_State *L, qn_datagrams datagrams);
int qn_lua_push_message(qn_lua_call *call, const qn_value *message);
int qn_lua_push_net_stats(lua_State *L, qn_net_stats stats);
int qn_lua_push_realtime_stats(lua_State *L, qn_realtime_stats stats);

#endif
