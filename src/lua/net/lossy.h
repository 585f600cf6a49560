// Simulated links, which lose, repeat and delay datagrams.
#ifndef QUOIN_LUA_NET_LOSSY_H
#define QUOIN_LUA_NET_LOSSY_H

#include "lua/object/class.h"

#include <quoin/transport.h>

extern const qn_lua_method qn_lua_lossy_methods[];

// Reads a table of a link's conditions.
qn_lossy_desc qn_lua_lossy_options(qn_lua_call *call, int index);

#endif
