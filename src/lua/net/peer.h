// A server's peers.
#ifndef QUOIN_LUA_NET_PEER_H
#define QUOIN_LUA_NET_PEER_H

#include "lua/object/class.h"

extern const qn_lua_class qn_lua_peer_class;

// An argument that is the number of a visibility group.
uint32_t qn_lua_group(qn_lua_call *call, int index);

#endif
