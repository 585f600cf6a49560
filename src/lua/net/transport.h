// Transports, which carry a server's or a client's datagrams over UDP.
#ifndef QUOIN_LUA_NET_TRANSPORT_H
#define QUOIN_LUA_NET_TRANSPORT_H

#include "lua/runtime/call.h"

// The method of a server, and that of a client, that makes one.
qn_lua_body qn_lua_listen;
qn_lua_body qn_lua_connect;

#endif
