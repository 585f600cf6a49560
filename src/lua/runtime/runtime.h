// What the binding keeps for one Lua state.
#ifndef QUOIN_LUA_RUNTIME_RUNTIME_H
#define QUOIN_LUA_RUNTIME_RUNTIME_H

#include "lua/runtime/error.h"

#include <quoin/lua.h>
#include <quoin/quoin.h>

#include <lauxlib.h>
#include <lua.h>

// The tables that a runtime anchors.
typedef enum qn_lua_table {
    QN_LUA_WORLDS = 1, // each world's object by its qn_lua_world, weakly
    QN_LUA_ATTACHED,   // the objects of the host's worlds, by their qn_world
    QN_LUA_THREADS,    // by the depth of the callback that runs on each
    QN_LUA_COROUTINES, // by the qn_lua_loop that each has begun, weakly
    QN_LUA_ERRORS,     // by the qn_lua_call that is to raise each
    QN_LUA_CONTENTS,   // of the boxes that have not been finalised, by their addresses
    QN_LUA_LOOPS,      // every qn_lua_loop there has been, as keys
} qn_lua_table;

// The bytes that objects hold outside Lua's heap, where its collector does not see them.
typedef struct qn_lua_external_memory {
    size_t bytes;
    size_t least_since_step; // of the collector
    size_t least_since_collection;
} qn_lua_external_memory;

typedef struct qn_lua_memory {
    lua_Alloc allocate; // the state's own, once the limit on memory stands in for it
    void *allocator;
    size_t bytes; // those of the Lua state count only from then on
    size_t collect_at;
    bool was_refused; // since a script last failed
    qn_lua_external_memory external;
} qn_lua_memory;

typedef struct qn_lua_runtime {
    lua_State *main;
    struct qn_lua_call *call;        // the innermost, or null
    int depth;                       // of callbacks and qn_lua_pcalls within each other
    struct qn_lua_loop *open_loops;  // newest first
    struct qn_lua_loop *spare_loops; // never freed, as stale views still look at them
    uint64_t loops_begun;
    size_t coroutine_loops;      // how many of the open ones have a coroutine
    const void *marked_view;     // or null; see qn_lua_mark_changed_once
    lua_CFunction standard_open; // Lua's io.open, once it has been needed

    struct qn_mod *mod; // whose state this is, or null
    bool is_halted;     // that mod has failed, which counts as being past the limit for good

    qn_lua_limits limits;
    uint64_t instructions; // since the host called
    qn_lua_location limit_passed_at;
    qn_lua_memory memory;
} qn_lua_runtime;

// The first gives null until the second, which may raise an error, has been called. Each of the
// others needs two free stack slots, and allocates nothing.
qn_lua_runtime *qn_lua_runtime_find(lua_State *L);
qn_lua_runtime *qn_lua_runtime_make(lua_State *L);
void qn_lua_push_table(lua_State *L, qn_lua_table table);

// Gives the userdata on top a metatable with only a finaliser. This may raise an error.
void qn_lua_set_finaliser(lua_State *L, lua_CFunction finaliser);

#endif
