#include "cluster/scripts.h"

#include "sdk/shard.h"

#include <lauxlib.h>
#include <lualib.h>

#include <string.h>

// Every function here has the scripts as its first upvalue.
static const cluster_scripts *scripts_of(lua_State *L) {
    return lua_touserdata(L, lua_upvalueindex(1));
}

static void check_status(lua_State *L, qn_status status) {
    if (status != QN_OK) {
        luaL_error(L, "%s", qn_last_error(scripts_of(L)->world)->message);
    }
}

static int get_rank(lua_State *L) {
    lua_pushinteger(L, qn_cluster_rank(scripts_of(L)->cluster));
    return 1;
}

static int get_size(lua_State *L) {
    lua_pushinteger(L, qn_cluster_size(scripts_of(L)->cluster));
    return 1;
}

static int get_key(lua_State *L) {
    const qn_entity entity = (qn_entity)luaL_checkinteger(L, 1);
    const uint64_t key = qn_cluster_key(scripts_of(L)->cluster, entity);
    luaL_argcheck(L, key != 0, 1, "the handle has ended");
    lua_pushinteger(L, (lua_Integer)key);
    return 1;
}

static int share(lua_State *L) {
    size_t length = 0;
    const char *name = luaL_checklstring(L, 1, &length);
    const qn_component component = {qn_component_id(name, length).id, name};
    check_status(L, qn_cluster_share(scripts_of(L)->cluster, component));
    return 0;
}

static int sync_ranks(lua_State *L) {
    check_status(L, qn_cluster_sync(scripts_of(L)->cluster));
    return 0;
}

static int get_hash(lua_State *L) {
    uint64_t hash = 0;
    check_status(L, qn_cluster_hash(scripts_of(L)->cluster, &hash));
    lua_pushinteger(L, (lua_Integer)hash);
    return 1;
}

static int save(lua_State *L) {
    check_status(L, qn_cluster_save(scripts_of(L)->cluster, luaL_checkstring(L, 1)));
    return 0;
}

static int load(lua_State *L) {
    check_status(L, qn_cluster_load(scripts_of(L)->cluster, luaL_checkstring(L, 1)));
    return 0;
}

static void put_count(lua_State *L, const char *name, uint64_t count) {
    lua_pushinteger(L, (lua_Integer)count);
    lua_setfield(L, -2, name);
}

static void put_seconds(lua_State *L, const char *name, double seconds) {
    lua_pushnumber(L, seconds);
    lua_setfield(L, -2, name);
}

static int get_stats(lua_State *L) {
    const int size = qn_cluster_size(scripts_of(L)->cluster);
    qn_rank_stats *ranks = lua_newuserdatauv(L, (size_t)size * sizeof *ranks, 0);
    check_status(L, qn_cluster_stats(scripts_of(L)->cluster, ranks));
    lua_createtable(L, size, 0);
    for (int rank = 0; rank < size; rank++) {
        lua_newtable(L);
        put_count(L, "entities", ranks[rank].entities);
        put_count(L, "ghosts", ranks[rank].ghosts);
        put_count(L, "migrated", ranks[rank].migrated);
        put_count(L, "bytes_sent", ranks[rank].bytes_sent);
        put_count(L, "exchanges", ranks[rank].exchanges);
        put_count(L, "balances", ranks[rank].balances);
        put_seconds(L, "exchange_seconds", ranks[rank].exchange_seconds);
        put_seconds(L, "waiting_seconds", ranks[rank].waiting_seconds);
        lua_rawseti(L, -2, rank + 1);
    }
    return 1;
}

// The next two stand before a function of Lua's own, which is their second upvalue.
static int call_original(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

// Outside loops, all ranks would print the same.
static int print_once(lua_State *L) {
    const cluster_scripts *scripts = scripts_of(L);
    const bool speaks = qn_cluster_rank(scripts->cluster) == 0 || qn_shard_is_local(scripts->world);
    return speaks ? call_original(L) : 0;
}

static int draw_outside_loops(lua_State *L) {
    const qn_world *world = scripts_of(L)->world;
    if (qn_shard_is_local(world)) {
        check_status(L, qn_shard_refuse(world, "in a cluster, a loop cannot call math.random; use "
                                               "a stream of world:random"));
    }
    return call_original(L);
}

// For a field of the table on top. The scripts are at index one.
static void guard_function(lua_State *L, const char *name, lua_CFunction guard) {
    lua_pushvalue(L, 1);
    lua_getfield(L, -2, name);
    lua_pushcclosure(L, guard, 2);
    lua_setfield(L, -2, name);
}

static int open_libraries(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"rank", get_rank},   {"size", get_size}, {"key", get_key}, {"share", share},
        {"sync", sync_ranks}, {"hash", get_hash}, {"save", save},   {"load", load},
        {"stats", get_stats}, {NULL, NULL}};
    const cluster_scripts *scripts = lua_touserdata(L, 1);
    luaL_openlibs(L);
    lua_pushglobaltable(L);
    guard_function(L, "print", print_once);
    lua_newtable(L);
    lua_pushvalue(L, 1);
    luaL_setfuncs(L, functions, 1);
    lua_setglobal(L, "cluster");

    lua_getglobal(L, LUA_MATHLIBNAME);
    guard_function(L, "random", draw_outside_loops);
    lua_getfield(L, -1, "randomseed");
    lua_pushinteger(L, (lua_Integer)scripts->seed);
    lua_call(L, 1, 0);
    return 0;
}

static bool open_state(cluster_scripts *scripts) {
    lua_State *L = luaL_newstate();
    scripts->state = L;
    if (L != NULL) {
        lua_pushcfunction(L, open_libraries);
        lua_pushlightuserdata(L, scripts);
    }
    if (L == NULL || lua_pcall(L, 1, 0, 0) != LUA_OK ||
        qn_lua_set_limits(L, &scripts->limits) != QN_OK) {
        qn_fail(scripts->world, QN_ERROR_MEMORY, "cannot start Lua: out of memory");
        return false;
    }
    return qn_lua_attach(L, scripts->world, "world") == QN_OK;
}

// Lets the script require the files beside it, wherever the command is run.
static void search_beside(lua_State *L, const char *path) {
    const char *slash = strrchr(path, '/');
    // Lua's path has no way to quote its own two special characters.
    if (slash == NULL || strcspn(path, LUA_PATH_SEP LUA_PATH_MARK) < (size_t)(slash - path) ||
        lua_getglobal(L, "package") != LUA_TTABLE) {
        return;
    }
    lua_pushlstring(L, path, (size_t)(slash - path));
    lua_pushliteral(L, "/?.lua;");
    lua_getfield(L, -3, "path");
    lua_concat(L, 3);
    lua_setfield(L, -2, "path");
}

// Takes the scripts and a path. The script has its arguments as `...` and in the global `arg`.
static int run_file(lua_State *L) {
    const cluster_scripts *scripts = lua_touserdata(L, 1);
    const char *path = lua_touserdata(L, 2);
    const int count = (int)scripts->word_count;
    search_beside(L, path);
    luaL_checkstack(L, count + 3, "too many arguments");
    lua_createtable(L, count, 1);
    const int list = lua_gettop(L);
    lua_pushstring(L, path);
    lua_rawseti(L, list, 0);
    lua_pushvalue(L, list);
    lua_setglobal(L, "arg");
    if (luaL_loadfilex(L, path, "t") != LUA_OK) {
        return lua_error(L);
    }
    for (int i = 0; i < count; i++) {
        lua_pushstring(L, scripts->words[i]);
        lua_pushvalue(L, -1);
        lua_rawseti(L, list, i + 1);
    }
    lua_call(L, count, 0);
    return 0;
}

bool cluster_scripts_run(cluster_scripts *scripts, const char *path) {
    if (scripts->state == NULL && !open_state(scripts)) {
        return false;
    }
    lua_State *L = scripts->state;
    lua_pushcfunction(L, run_file);
    lua_pushlightuserdata(L, scripts);
    lua_pushlightuserdata(L, (void *)path);
    if (qn_lua_pcall(L, 2, 0) == LUA_OK) {
        return true;
    }
    qn_fail(scripts->world, QN_ERROR_INVALID, "%s", lua_tostring(L, -1));
    lua_pop(L, 1);
    return false;
}

bool cluster_scripts_have_stopped(const cluster_scripts *scripts) {
    return scripts->state != NULL && qn_lua_has_stopped(scripts->state, scripts->world);
}

void cluster_scripts_close(cluster_scripts *scripts) {
    if (scripts->state != NULL) {
        lua_close(scripts->state);
        scripts->state = NULL;
    }
}
