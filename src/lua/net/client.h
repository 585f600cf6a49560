// Clients.
#ifndef QUOIN_LUA_NET_CLIENT_H
#define QUOIN_LUA_NET_CLIENT_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_client_methods[];

#endif
