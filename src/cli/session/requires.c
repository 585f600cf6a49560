#include "cli/session/requires.h"
#include "cli/session/embedded.h"

#include <lauxlib.h>

#include <string.h>

#define REGISTRY_KEY "quoin-cli.requires"

// The upvalue of each hook.
static session *session_of(lua_State *L) {
    return lua_touserdata(L, lua_upvalueindex(1));
}

// The module's name is at 1 on the stack, and its function is on top. An error takes that place.
static qn_status run_body(qn_world *world, void *L) {
    (void)world;
    return qn_lua_pcall(L, 0, 0) == LUA_OK ? QN_OK : QN_ERROR_INVALID;
}

static qn_status define_now(qn_world *world, void *L) {
    return qn_module_define(
        world, &(qn_module_desc){.name = lua_tostring(L, 1), .define = run_body, .context = L});
}

static int define_module(lua_State *L) {
    qn_world *world = session_of(L)->world;
    lua_settop(L, 2);
    if (qn_module_call(world, NULL, define_now, L) == QN_OK) {
        return 0;
    }
    if (lua_gettop(L) < 2 || lua_isfunction(L, 2)) {
        lua_pushstring(L, qn_last_error(world)->message);
    }
    return lua_error(L);
}

static int remove_module(lua_State *L) {
    qn_world *world = session_of(L)->world;
    // There is none for a file that has never run to its end.
    qn_module_info found;
    if (qn_module_find(world, lua_tostring(L, 1), &found)) {
        qn_module_remove(world, lua_tostring(L, 1));
    }
    return 0;
}

static int running_module(lua_State *L) {
    const qn_world *world = session_of(L)->world;
    qn_module_info module = {0};
    bool found = qn_module_current(world, &module);
    while (found && module.parent != NULL) {
        found = qn_module_find(world, module.parent, &module);
    }
    lua_pushstring(L, found ? module.name : NULL);
    return 1;
}

static int watch_file(lua_State *L) {
    size_t size = lua_rawlen(L, 1) + 1;
    char *path = memcpy(resize_or_exit(NULL, size, 1), lua_tostring(L, 1), size);
    push_or_exit(&session_of(L)->required_files, path);
    return 0;
}

void requires_open(lua_State *L, session *work) {
    static const luaL_Reg hooks[] = {{"define", define_module},
                                     {"remove", remove_module},
                                     {"running", running_module},
                                     {"watch", watch_file},
                                     {NULL, NULL}};
    embedded_load(L, embedded_requires);
    lua_newtable(L);
    lua_pushlightuserdata(L, work);
    luaL_setfuncs(L, hooks, 1);
    lua_call(L, 1, 1);
    lua_setfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
}

static int call_by_name(lua_State *L) {
    lua_getfield(L, LUA_REGISTRYINDEX, REGISTRY_KEY);
    lua_getfield(L, -1, lua_touserdata(L, 1));
    lua_pushstring(L, lua_touserdata(L, 2));
    lua_call(L, 1, 1);
    return 1;
}

// It is not the script's work, and so is outside the limits.
bool requires_call(session *work, const char *function, const char *path) {
    lua_State *L = work->scripts;
    lua_pushcfunction(L, call_by_name);
    lua_pushlightuserdata(L, (void *)function);
    lua_pushlightuserdata(L, (void *)path);
    bool done = lua_pcall(L, 2, 1, 0) == LUA_OK;
    if (!done) {
        qn_fail(work->world, QN_ERROR_MEMORY, "%s", lua_tostring(L, -1));
    }
    bool result = done && lua_toboolean(L, -1);
    lua_pop(L, 1);
    return result;
}
