// The objects that belong to a world: queries, logs and the like.
#ifndef QUOIN_LUA_OBJECT_OBJECT_H
#define QUOIN_LUA_OBJECT_OBJECT_H

#include "lua/lifetime/handles.h"
#include "lua/object/class.h"

// Pushes an object of the call's world. Make the handle afterwards, so that it cannot be lost, and
// put it in `handle`. Unless the object only `borrows` it, it is destroyed along with the object.
qn_lua_object *qn_lua_new_object(qn_lua_call *call, const qn_lua_class *kind, bool borrows);

#endif
