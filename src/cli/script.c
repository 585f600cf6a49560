#include "script.h"

#include <lauxlib.h>
#include <lualib.h>

#include <string.h>

bool script_is_named(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcmp(dot, ".lua") == 0;
}

static int open_libraries(lua_State *L) {
    luaL_openlibs(L);
    return 0;
}

static bool open_state(session *work) {
    lua_State *L = work->scripts = luaL_newstate();
    if (L != NULL) {
        lua_pushcfunction(L, open_libraries);
    }
    if (L == NULL || lua_pcall(L, 0, 0, 0) != LUA_OK ||
        qn_lua_set_limits(L, &work->limits) != QN_OK) {
        qn_fail(work->world, QN_ERROR_MEMORY, "cannot start Lua: out of memory");
        return false;
    }
    return qn_lua_attach(L, work->world, "world") == QN_OK;
}

// Lets the script require the files beside it, wherever the command is run.
static void search_beside(lua_State *L, const char *path) {
    const char *slash = strrchr(path, '/');
    size_t length = slash != NULL ? (size_t)(slash - path) : 0;
    if (slash == NULL || strcspn(path, LUA_PATH_SEP LUA_PATH_MARK) < length ||
        lua_getglobal(L, "package") != LUA_TTABLE) {
        return;
    }
    lua_pushlstring(L, path, length);
    lua_pushliteral(L, "/?.lua;");
    lua_getfield(L, -3, "path");
    lua_concat(L, 3);
    lua_setfield(L, -2, "path");
}

static int run_file(lua_State *L) {
    const char *path = lua_touserdata(L, 1);
    search_beside(L, path);
    if (luaL_loadfilex(L, path, "t") != LUA_OK) {
        return lua_error(L);
    }
    lua_call(L, 0, 0);
    return 0;
}

bool script_run(session *work, const char *path) {
    if (work->scripts == NULL && !open_state(work)) {
        script_close(work);
        return false;
    }
    lua_State *L = work->scripts;
    lua_pushcfunction(L, run_file);
    lua_pushlightuserdata(L, (void *)path);
    if (qn_lua_pcall(L, 1, 0) == LUA_OK) {
        return true;
    }
    qn_fail(work->world, QN_ERROR_INVALID, "%s", lua_tostring(L, -1));
    lua_pop(L, 1);
    return false;
}

void script_close(session *work) {
    if (work->scripts != NULL) {
        lua_close(work->scripts);
        work->scripts = NULL;
    }
}
