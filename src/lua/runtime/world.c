#include "lua/runtime/world.h"

bool qn_lua_push_world(lua_State *L, const qn_lua_world *wrapper) {
    qn_lua_push_table(L, QN_LUA_WORLDS);
    // Lua clears a weak value before it runs any finaliser of that cycle.
    if (lua_rawgetp(L, -1, wrapper) != LUA_TUSERDATA) {
        lua_pop(L, 2);
        return false;
    }
    lua_replace(L, -2);
    return true;
}

bool qn_lua_push_anchor(lua_State *L, const qn_lua_world *wrapper, qn_lua_anchor anchor) {
    if (!qn_lua_push_world(L, wrapper)) {
        return false;
    }
    lua_getiuservalue(L, -1, (int)anchor);
    lua_replace(L, -2);
    return true;
}
