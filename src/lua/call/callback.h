// Scripts' functions that the library holds: systems, observers and deferred calls.
#ifndef QUOIN_LUA_CALL_CALLBACK_H
#define QUOIN_LUA_CALL_CALLBACK_H

#include "lua/runtime/call.h"

// The most bytes in the name of a callback that was given none: a place and an address.
#define QN_LUA_MAX_GENERATED_NAME (sizeof(qn_lua_location) + 32)

// The context of such a callback. It lies in the world's memory, since it may outlive the state.
typedef struct qn_lua_callback {
    qn_lua_world *wrapper; // null once it must no longer run
    qn_world *world;
    struct qn_lua_callback *next;
    struct qn_lua_callback **link_to_it;
    qn_status (*remove)(qn_world *world, const char *name); // null for a deferred call
    char name[];
} qn_lua_callback;

// Pops a value, and keeps it for a new callback. Without a `name` it is given one that no other
// has. Hand it to the library at once, and release it if that fails.
qn_lua_callback *qn_lua_callback_new(qn_lua_call *call, const char *name,
                                     qn_status (*remove)(qn_world *world, const char *name));
void qn_lua_callback_release(void *context);

// Invokes `run` with the callback's value and `data`. Its error is reported through `world`,
// unless it is a mod's, which that switches off instead.
qn_status qn_lua_callback_run(const qn_lua_callback *callback, const qn_world *world,
                              lua_CFunction run, const void *data);

// Pops a function, and has qn_defer call it.
void qn_lua_defer(qn_lua_call *call);

// After either, none of a world's callbacks runs again. The second also removes them from it.
void qn_lua_callbacks_disable(qn_lua_world *wrapper);
void qn_lua_callbacks_remove(qn_lua_world *wrapper);

#endif
