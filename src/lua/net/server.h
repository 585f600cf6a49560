// Servers.
#ifndef QUOIN_LUA_NET_SERVER_H
#define QUOIN_LUA_NET_SERVER_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_server_methods[];

#endif
