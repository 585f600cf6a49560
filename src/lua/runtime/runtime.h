// What the binding keeps for one Lua state, and the limits on its scripts.
#ifndef QUOIN_LUA_RUNTIME_RUNTIME_H
#define QUOIN_LUA_RUNTIME_RUNTIME_H

#include <quoin/lua.h>
#include <quoin/quoin.h>

#include <lauxlib.h>
#include <lua.h>

// The tables that a runtime anchors.
typedef enum qn_lua_store {
    QN_LUA_WORLDS = 1, // each world's object by its qn_lua_world, weakly
    QN_LUA_ATTACHED,   // the objects of the host's worlds, by their qn_world
    QN_LUA_THREADS,    // by the depth of the callback that runs on each
    QN_LUA_COROUTINES, // by the qn_lua_loop that each has begun, weakly
    QN_LUA_ERRORS,     // by the qn_lua_call that is to raise each
    QN_LUA_LOOPS,      // every qn_lua_loop there has been, as keys
} qn_lua_store;

typedef struct qn_lua_place {
    char text[LUA_IDSIZE + 16];
} qn_lua_place;

typedef struct qn_lua_runtime {
    lua_State *main;
    struct qn_lua_call *call;        // the innermost, or null
    int depth;                       // of callbacks and qn_lua_pcalls within each other
    struct qn_lua_loop *open_loops;  // newest first
    struct qn_lua_loop *spare_loops; // never freed, as stale views still look at them
    uint64_t loops_begun;
    size_t coroutine_loops; // how many of the open ones have a coroutine
    lua_CFunction own_open; // Lua's io.open, once it has been needed

    // The bytes that objects hold outside Lua's heap, where its collector does not see them.
    size_t weight;
    size_t weight_told;  // the least since the collector was last told
    size_t weight_alive; // the least since the last full collection

    qn_lua_limits limits;
    uint64_t instructions; // since the host called
    qn_lua_place spent_at; // where they passed the limit
    lua_Alloc allocate;    // the state's own, once the limit on memory stands in for it
    void *allocator;
    size_t bytes; // those of the Lua state count only from then on
    size_t collect_at;
    bool refused; // memory, since a script last failed
} qn_lua_runtime;

// The first gives null until the second, which may raise an error, has been called. Each of the
// others needs two free stack slots, and allocates nothing.
qn_lua_runtime *qn_lua_runtime_find(lua_State *L);
qn_lua_runtime *qn_lua_runtime_make(lua_State *L);
void qn_lua_push_store(lua_State *L, qn_lua_store store);

// A qn_allocator's `resize`, with a runtime as its context, whose memory counts against the limit.
void *qn_lua_resize(void *block, size_t size, void *context);

// Lets the collector work for the weight that has been added.
//
// Also, Lua collects when it is refused memory, but without finalisers, and not when a world is
// refused. So this collects whenever garbage may have taken half of the room under the limit.
void qn_lua_keep_room(lua_State *L, qn_lua_runtime *runtime);

// "file:line: " of the innermost Lua function on the thread, or nothing. It allocates nothing.
qn_lua_place qn_lua_place_of(lua_State *L);

#endif
