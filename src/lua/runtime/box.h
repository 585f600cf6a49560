// Values that scripts hold and that C points into.
//
// Lua skips a finaliser that it has no memory to call, and frees the value all the same. So such a
// value is only a box, with a pointer to its contents. The runtime anchors those until the box's
// finaliser has run, or else until the state closes.
#ifndef QUOIN_LUA_RUNTIME_BOX_H
#define QUOIN_LUA_RUNTIME_BOX_H

#include "lua/runtime/runtime.h"

// Replaces the metatable on top with a box that has it, and returns the zeroed contents. `last`, if
// it is not null, finalises the contents themselves. This may raise an error.
void *qn_lua_new_box(lua_State *L, size_t size, int user_values, lua_CFunction last);

QN_INLINE void *qn_lua_unbox(lua_State *L, int index) {
    return *(void **)lua_touserdata(L, index);
}

// For a box's finaliser, once nothing but the box points to the contents. It allocates nothing.
void qn_lua_release_box(lua_State *L, int index);

#endif
