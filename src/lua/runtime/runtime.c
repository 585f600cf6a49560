#include "lua/runtime/runtime.h"
#include "lua/runtime/stack.h"

// Only its address matters, as the key in the registry.
static const char runtime_key = 0;

qn_lua_runtime *qn_lua_runtime_find(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &runtime_key);
    qn_lua_runtime *runtime = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return runtime;
}

void qn_lua_push_table(lua_State *L, qn_lua_table table) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &runtime_key);
    lua_getiuservalue(L, -1, (int)table);
    lua_replace(L, -2);
    assert(lua_istable(L, -1));
}

void qn_lua_set_finaliser(lua_State *L, lua_CFunction finaliser) {
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, finaliser);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
}

// The runtime is freed before the state's last blocks are, so it gives the allocator back.
static int finalise(lua_State *L) {
    qn_lua_runtime *runtime = lua_touserdata(L, 1);
    if (runtime->memory.allocate != NULL) {
        lua_setallocf(L, runtime->memory.allocate, runtime->memory.allocator);
        runtime->memory.allocate = NULL;
    }
    return 0;
}

static void make_values_weak(lua_State *L) {
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
}

qn_lua_runtime *qn_lua_runtime_make(lua_State *L) {
    qn_lua_runtime *runtime = qn_lua_runtime_find(L);
    if (runtime != NULL) {
        return runtime;
    }
    QN_LUA_NOTE_TOP(L);
    luaL_checkversion(L);
    runtime = lua_newuserdatauv(L, sizeof *runtime, QN_LUA_LOOPS);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    *runtime = (qn_lua_runtime){.main = lua_tothread(L, -1)};
    lua_pop(L, 1);
    for (int table = QN_LUA_WORLDS; table <= QN_LUA_LOOPS; table++) {
        lua_newtable(L);
        if (table == QN_LUA_WORLDS || table == QN_LUA_COROUTINES) {
            make_values_weak(L);
        }
        lua_setiuservalue(L, -2, table);
    }
    qn_lua_set_finaliser(L, finalise);
    // It is registered last, so that an error above leaves no half-made runtime to be found.
    lua_rawsetp(L, LUA_REGISTRYINDEX, &runtime_key);
    QN_LUA_ASSERT_PUSHED(L, 0);
    return runtime;
}
