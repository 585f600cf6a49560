// What the binding keeps for one world: its wrapper, which is in the box of the world's object.
#ifndef QUOIN_LUA_RUNTIME_WORLD_H
#define QUOIN_LUA_RUNTIME_WORLD_H

#include "lua/runtime/runtime.h"

// The tables that a world's object anchors.
typedef enum qn_lua_anchor {
    QN_LUA_CALLBACKS = 1, // by their qn_lua_callback
    QN_LUA_LOOP_THREADS,  // the coroutines of its open loops, by their qn_lua_loop
    QN_LUA_LAYOUTS,       // by their qn_component_info
} qn_lua_anchor;

#define QN_LUA_LAYOUT_BUCKETS 64

typedef struct qn_lua_world {
    qn_world *world; // null once it is closed
    qn_lua_runtime *runtime;
    bool attached; // the host's, rather than a script's
    bool has_stopped;

    struct qn_lua_owned_handle *handles; // newest first
    bool any_orphans;                    // among them, whose objects are gone
    bool any_orphan_queries;             // that have not been looked at yet
    bool destroying_orphans;

    struct qn_lua_callback *callbacks; // systems, observers and deferred functions
    int callbacks_running;
    uint64_t layouts_revision;
    const struct qn_lua_layout *layouts_by_name[QN_LUA_LAYOUT_BUCKETS];
    const struct qn_lua_layout *recent_layouts[QN_LUA_LAYOUT_BUCKETS]; // by their components' ids
} qn_lua_world;

// Push a world's object, or one of its tables. They fail, and push nothing, once the world is
// garbage. They need three free stack slots, and allocate nothing.
bool qn_lua_push_world(lua_State *L, const qn_lua_world *wrapper);
bool qn_lua_push_anchor(lua_State *L, const qn_lua_world *wrapper, qn_lua_anchor anchor);

// For a finaliser that uses a world which is itself about to be finalised.
#define QN_LUA_GARBAGE "the world is being collected"

#endif
