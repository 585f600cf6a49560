// The library's handles that Lua objects own: queries, logs and the like.
//
// Lua may finalise objects in any order and at any allocation, and a script may close one during
// its own call. So the handle is first an orphan. It is destroyed later, once nothing can be using
// it, and before its world is.
#ifndef QUOIN_LUA_LIFETIME_HANDLES_H
#define QUOIN_LUA_LIFETIME_HANDLES_H

#include "lua/runtime/call.h"
#include "sdk/core.h"

// The contents of a box, whose first user value is its world's object. The second is its class's.
typedef struct qn_lua_object {
    qn_lua_world *wrapper;
    void *handle;                      // null once it is closed
    struct qn_lua_owned_handle *owned; // null then too, and if it only borrows the handle
    size_t external_bytes; // in the host's world: the most that one call on it has asked for
} qn_lua_object;

// Makes the object own whatever handle is put into it. This may raise an error.
void qn_lua_own_handle(qn_lua_call *call, qn_lua_object *object, void (*destroy)(void *handle),
                       bool is_query);

// Closes an object that owns its handle. It calls nothing, so a finaliser may do it.
void qn_lua_orphan_handle(qn_lua_object *object);

// Destroys the handles of closed and collected objects, if nothing can be using them.
void qn_lua_destroy_orphans(qn_lua_world *wrapper);

// Closes every object of the world, and destroys the handles at once.
void qn_lua_destroy_handles(qn_lua_world *wrapper);

// Counts what the rest of the call asks of the host's allocator as the object's, so that the
// collector knows what its garbage costs. The object must stay on the stack. A script's own world
// needs none of this: qn_lua_resize counts its memory.
QN_INLINE void qn_lua_attribute_memory(qn_lua_call *call, qn_lua_object *object) {
    if (call->wrapper != NULL && call->wrapper->attached) {
        call->charged = object;
        call->requested_before = qn_memory_requested(call->world);
    }
}

// Does that counting, at the end of a call that has such an object.
void qn_lua_count_attributed_memory(const qn_lua_call *call);

#endif
