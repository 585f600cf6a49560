// Converting a Lua value into a value of the world's.
#ifndef QUOIN_LUA_WRITE_CONVERT_H
#define QUOIN_LUA_WRITE_CONVERT_H

#include "lua/runtime/call.h"
#include "lua/value/path.h"

// Overwrites what the Lua value gives of `value`. On an error some of it may have been.
void qn_lua_read_value(qn_lua_call *call, int index, const qn_type *type, void *value,
                       const qn_lua_path *path);

// Whether true and false are values of the type.
bool qn_lua_takes_boolean(const qn_type *type);

// Whether the Lua value stands for the component's defaults.
QN_INLINE bool qn_lua_means_defaults(lua_State *L, int index, const qn_type *type) {
    return lua_isnoneornil(L, index) ||
           (lua_isboolean(L, index) && lua_toboolean(L, index) && !qn_lua_takes_boolean(type));
}

#endif
