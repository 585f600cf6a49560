#include "cli/session/embedded.h"

#include <lauxlib.h>
#include <xxhash.h>

#include <assert.h>
#include <stdbool.h>

enum {
    MAX_DEPTH = 200, // of tables within tables; one that holds itself ends here
    SLOTS_PER_LEVEL = 8,
};

static uint64_t hash_value(lua_State *L, int index, int depth);

// Of the key and the value on top of the stack.
static uint64_t hash_pair(lua_State *L, int depth) {
    uint64_t pair[] = {hash_value(L, -2, depth + 1), hash_value(L, -1, depth + 1)};
    return XXH3_64bits(pair, sizeof pair);
}

// A sum, since the order of a table's keys means nothing.
static uint64_t hash_table(lua_State *L, int index, int depth) {
    uint64_t sum = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        sum += hash_pair(L, depth);
    }
    return sum;
}

// Reads it as `pairs` does, and so gives what a table of the same contents would.
static uint64_t hash_view(lua_State *L, int index, int depth) {
    if (luaL_getmetafield(L, index, "__pairs") == LUA_TNIL) {
        luaL_error(L, "it is no value of a component");
    }
    lua_pushvalue(L, index);
    lua_call(L, 1, 3);
    uint64_t sum = 0;
    for (;;) {
        // The iterator and its state stay below the last key.
        lua_pushvalue(L, -3);
        lua_pushvalue(L, -3);
        lua_rotate(L, -3, 2);
        lua_call(L, 2, 2);
        if (lua_isnil(L, -2)) {
            lua_pop(L, 4);
            return sum;
        }
        sum += hash_pair(L, depth);
        lua_pop(L, 1);
    }
}

static uint64_t hash_value(lua_State *L, int index, int depth) {
    index = lua_absindex(L, index);
    int type = lua_type(L, index);
    if (type == LUA_TTABLE || type == LUA_TUSERDATA) {
        if (depth > MAX_DEPTH || !lua_checkstack(L, SLOTS_PER_LEVEL)) {
            luaL_error(L, "it is nested too deeply");
        }
        return type == LUA_TTABLE ? hash_table(L, index, depth) : hash_view(L, index, depth);
    }
    // Each type has its own seed, so that equal bytes of two types differ.
    XXH64_hash_t seed = (XXH64_hash_t)type;
    if (type == LUA_TSTRING) {
        size_t length = 0;
        const char *bytes = lua_tolstring(L, index, &length);
        return XXH3_64bits_withSeed(bytes, length, seed);
    }
    if (lua_isinteger(L, index)) {
        lua_Integer integer = lua_tointeger(L, index);
        return XXH3_64bits_withSeed(&integer, sizeof integer, LUA_NUMTYPES);
    }
    lua_Number number = type == LUA_TNUMBER ? lua_tonumber(L, index) : lua_toboolean(L, index);
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

// fingerprint(...) gives an integer that is the same for equal values. It and running_line are in C
// because a watched script calls them for each entity that it spawns.
static int fingerprint(lua_State *L) {
    uint64_t hash = 0;
    for (int i = 1; i <= lua_gettop(L); i++) {
        uint64_t next = hash_value(L, i, 0);
        // A nil counts for nothing, as it is the same as an argument that is left out.
        if (!lua_isnil(L, i)) {
            hash += XXH3_64bits_withSeed(&next, sizeof next, (XXH64_hash_t)i);
        }
    }
    lua_pushinteger(L, (lua_Integer)hash);
    return 1;
}

// running_line(thread, script) gives the line that this function has reached in that coroutine, or
// nil if it has ended in a tail call.
static int running_line(lua_State *L) {
    lua_State *thread = lua_tothread(L, 1);
    const void *script = lua_topointer(L, 2);
    if (!lua_checkstack(thread, 1)) {
        return luaL_error(L, "not enough memory");
    }
    lua_Debug frame;
    for (int level = 0; lua_getstack(thread, level, &frame); level++) {
        lua_getinfo(thread, "f", &frame);
        bool is_script = lua_topointer(thread, -1) == script;
        lua_pop(thread, 1);
        if (is_script) {
            lua_getinfo(thread, "l", &frame);
            lua_pushinteger(L, frame.currentline);
            return 1;
        }
    }
    lua_pushnil(L);
    return 1;
}

void embedded_load(lua_State *L, const char *source) {
    lua_getglobal(L, "string");
    lua_getfield(L, -1, "dump");
    lua_remove(L, -2);
    if (luaL_loadstring(L, source) != LUA_OK) {
        lua_error(L);
    }
    lua_pushboolean(L, true);
    lua_call(L, 2, 1);
    size_t length = 0;
    const char *bytes = lua_tolstring(L, -1, &length);
    if (luaL_loadbufferx(L, bytes, length, "=quoin", "b") != LUA_OK) {
        lua_error(L);
    }
    lua_remove(L, -2);
}

int embedded_open(lua_State *L) {
    lua_getglobal(L, "world");
    int world = lua_gettop(L);
    embedded_load(L, embedded_intercept);
    lua_call(L, 0, 1);
    int intercept = lua_gettop(L);

    embedded_load(L, embedded_kinds);
    lua_pushvalue(L, world);
    lua_pushcfunction(L, fingerprint);
    lua_call(L, 2, 1);
    int kinds = lua_gettop(L);

    embedded_load(L, embedded_rerun);
    lua_pushvalue(L, world);
    lua_pushvalue(L, intercept);
    lua_pushvalue(L, kinds);
    lua_pushcfunction(L, running_line);
    lua_call(L, 4, 1);

    assert(lua_gettop(L) == kinds + 1);
    lua_setfield(L, LUA_REGISTRYINDEX, EMBEDDED_RERUN);
    lua_pushvalue(L, intercept);
    lua_setfield(L, LUA_REGISTRYINDEX, EMBEDDED_INTERCEPT);
    lua_pushvalue(L, world);
    lua_setfield(L, LUA_REGISTRYINDEX, EMBEDDED_WORLD);
    return 0;
}
