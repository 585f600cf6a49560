// A world as a Lua object, from its making to its end.
#ifndef QUOIN_LUA_OBJECT_WORLD_H
#define QUOIN_LUA_OBJECT_WORLD_H

#include "lua/object/class.h"

// They are the same for every world.
typedef struct qn_lua_world_functions {
    const qn_lua_method *const *method_lists; // it ends in a null
    const luaL_Reg *shortcuts;                // each is called in place of the method of its name
} qn_lua_world_functions;

// Pushes an object for a world, which the caller then puts into it.
qn_lua_world *qn_lua_new_world(lua_State *L, qn_lua_runtime *runtime,
                               const qn_lua_world_functions *functions);

// For a shortcut, whose upvalues are those of its method, and then the address of the worlds'
// metatable. The first gives its first argument, or null if that is not a world. The second calls
// the method, with the stack as it is.
QN_INLINE qn_lua_world *qn_lua_shortcut_self(lua_State *L) {
    if (!lua_getmetatable(L, 1)) {
        return NULL;
    }
    bool is_world = lua_topointer(L, -1) == lua_touserdata(L, lua_upvalueindex(3));
    lua_pop(L, 1);
    return is_world ? qn_lua_unbox(L, 1) : NULL;
}
int qn_lua_call_world_method(lua_State *L);

// Null if the value is not a world's object.
qn_lua_world *qn_lua_test_world(lua_State *L, int index);

// Takes all that the binding has out of a world, and destroys the world unless it is the host's.
void qn_lua_close_world(qn_lua_world *wrapper);

// For a world that its host is destroying.
void qn_lua_forget_world(qn_lua_world *wrapper);

#endif
