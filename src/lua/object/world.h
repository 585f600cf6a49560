// A world as a Lua object, and the objects that it owns: queries, logs and the like.
//
// Lua may finalise these in any order and at any allocation, and a script may close one during its
// own call. So a handle is destroyed later, once nothing can be using it, and before its world is.
#ifndef QUOIN_LUA_OBJECT_WORLD_H
#define QUOIN_LUA_OBJECT_WORLD_H

#include "lua/runtime/call.h"

// The tables that a world's object anchors.
typedef enum qn_lua_anchor {
    QN_LUA_CALLBACKS = 1, // by their qn_lua_callback
    QN_LUA_LOOP_THREADS,  // the coroutines of its open loops, by their qn_lua_loop
    QN_LUA_LAYOUTS,       // by their qn_component_info
} qn_lua_anchor;

typedef struct qn_lua_world {
    qn_world *world; // null once it is closed
    qn_lua_runtime *runtime;
    bool attached;                     // the host's, rather than a script's
    struct qn_lua_asset *assets;       // newest first
    bool any_orphans;                  // among them, whose objects are gone
    bool any_orphan_queries;           // that have not been looked at yet
    struct qn_lua_callback *callbacks; // systems, observers and deferred functions
    int callbacks_running;
    bool burying; // the handles of orphans are being destroyed
    uint64_t layouts_revision;
} qn_lua_world;

// Its first user value is its world's object, and its second is free for its class.
typedef struct qn_lua_object {
    qn_lua_world *owner;
    void *handle; // null once it is closed
    struct qn_lua_asset *asset;
    size_t weight; // in the host's world: the most memory that one call on it has asked for
} qn_lua_object;

typedef struct qn_lua_method {
    const char *name;
    qn_lua_body *body;
} qn_lua_method;

typedef struct qn_lua_class {
    const char *name;                    // "quoin.Query"
    const qn_lua_method *const *methods; // lists that end in a null name; the last is null
    const char *closed;                  // the error for one that has no handle
    void (*destroy)(void *handle);       // if not null, its objects have `close`
} qn_lua_class;

extern const qn_lua_class qn_lua_world_class;

// For a finaliser that uses a world which is itself about to be finalised.
#define QN_LUA_GARBAGE "the world is being collected"

// Pushes an object for a world, which the caller then puts into it.
qn_lua_world *qn_lua_new_world(lua_State *L, qn_lua_runtime *runtime);

// Push a world's object, or one of its tables. They fail, and push nothing, once the world is
// garbage. They need three free stack slots, and allocate nothing.
bool qn_lua_push_world(lua_State *L, const qn_lua_world *owner);
bool qn_lua_push_anchor(lua_State *L, const qn_lua_world *owner, qn_lua_anchor anchor);

// Pushes an object of the call's world. Make the handle afterwards, so that it cannot be lost, and
// put it in `handle`. Unless the object only `borrows` it, it is destroyed along with the object.
qn_lua_object *qn_lua_new_object(qn_lua_call *call, const qn_lua_class *kind, bool borrows);

// Null if the value is not of that class.
void *qn_lua_test(lua_State *L, int index, const qn_lua_class *kind);

// Counts the bytes that a call has asked of the host's world as the weight of its object.
void qn_lua_weigh(qn_lua_object *object, uint64_t bytes);

// Destroys the handles of closed and collected objects, if nothing can be using them.
void qn_lua_bury(qn_lua_world *owner);

// Takes all that the binding has out of a world, and destroys the world unless it is the host's.
void qn_lua_end_world(qn_lua_world *owner);

// For a world that its host is destroying.
void qn_lua_lose_world(qn_lua_world *owner);

#endif
