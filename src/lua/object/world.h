// A world as a Lua object, from its making to its end.
#ifndef QUOIN_LUA_OBJECT_WORLD_H
#define QUOIN_LUA_OBJECT_WORLD_H

#include "lua/object/class.h"

// Pushes an object for a world, which the caller then puts into it. `method_lists` ends in a null,
// and is the same for every world.
qn_lua_world *qn_lua_new_world(lua_State *L, qn_lua_runtime *runtime,
                               const qn_lua_method *const *method_lists);

// Null if the value is not a world's object.
qn_lua_world *qn_lua_test_world(lua_State *L, int index);

// Takes all that the binding has out of a world, and destroys the world unless it is the host's.
void qn_lua_close_world(qn_lua_world *wrapper);

// For a world that its host is destroying.
void qn_lua_forget_world(qn_lua_world *wrapper);

#endif
