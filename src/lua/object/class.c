#include "lua/object/class.h"
#include "lua/mod/state.h"

#include <assert.h>

bool qn_lua_push_metatable(lua_State *L, const qn_lua_class *kind) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, kind) == LUA_TNIL) {
        lua_pop(L, 1);
        return false;
    }
    return true;
}

void qn_lua_add_methods(lua_State *L, const qn_lua_class *kind, const qn_lua_method *methods,
                        lua_CFunction dispatch) {
    const qn_mod *mod = qn_lua_runtime_find(L)->mod;
    for (const qn_lua_method *method = methods; method->name != NULL; method++) {
        lua_pushlightuserdata(L, (void *)kind);
        if (mod != NULL) {
            mod->push_method(L, kind, method);
        } else {
            lua_pushlightuserdata(L, (void *)method);
        }
        lua_pushcclosure(L, dispatch, 2);
        lua_setfield(L, -2, method->name);
    }
}

void qn_lua_make_metatable(lua_State *L, const qn_lua_class *kind, lua_CFunction finalise) {
    int methods = lua_gettop(L);
    assert(lua_istable(L, methods));
    lua_createtable(L, 0, 5);
    lua_pushstring(L, kind->name);
    lua_setfield(L, -2, "__name");
    lua_pushcfunction(L, finalise);
    lua_setfield(L, -2, "__gc");
    lua_getfield(L, methods, "close");
    lua_setfield(L, -2, "__close");
    // A script that asks for the metatable gets the methods, and so cannot call a finaliser.
    lua_pushvalue(L, methods);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, methods);
    lua_setfield(L, -2, "__index");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, kind);
    lua_replace(L, methods);
    assert(lua_gettop(L) == methods);
}

void qn_lua_push_sealed_metatable(lua_State *L, const void *key, const char *name,
                                  const luaL_Reg *events) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, key) != LUA_TNIL) {
        return;
    }
    lua_pop(L, 1);
    // Roomy, so that the keys that every access looks up seldom share a bucket with another.
    lua_createtable(L, 0, 32);
    luaL_setfuncs(L, events, 0);
    lua_pushstring(L, name);
    lua_setfield(L, -2, "__name");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, key);
}
