// A call from Lua into the library that is under way, and what it holds until it ends.
//
// Its body runs under a lua_pcall of its own, so it may raise an error anywhere outside the
// library's callbacks, and its scratch memory is still released. Whatever the library reports
// meanwhile becomes the call's error, with the script's line, so a method need not look at a status
// unless it has to stop.
#ifndef QUOIN_LUA_RUNTIME_CALL_H
#define QUOIN_LUA_RUNTIME_CALL_H

#include "lua/runtime/world.h"
#include "sdk/memory.h"

typedef struct qn_lua_call {
    qn_world *world;
    void *handle;     // of the object whose method this is
    const char *name; // of the method
    qn_lua_world *wrapper;
    qn_lua_runtime *runtime;

    lua_State *L;
    struct qn_lua_call *outer;
    bool is_callback; // it only marks where script code was called back, and has no world
    bool defers_changes;
    bool has_location;             // its error already says where it arose
    bool kept_error;               // QN_LUA_ERRORS has one for it
    bool first_is_kept;            // and that is its first failure
    struct qn_lua_object *charged; // or null; see qn_lua_attribute_memory
    uint64_t requested_before;
    qn_error_handler outer_handler; // the world's, from before the call
    size_t failures;
    char message[QN_MAX_ERROR_TEXT]; // of the first

    // Only a call that has a body has these.
    qn_arena scratch;
    struct qn_lua_cleanup *cleanups; // newest first
    char buffer[512];                // where `scratch` begins, so that most calls allocate nothing
} qn_lua_call;

// It finds its arguments on the stack and returns as a lua_CFunction does.
typedef int qn_lua_body(lua_State *L, qn_lua_call *call);

// The thread that is running, as far as the binding knows.
lua_State *qn_lua_running(const qn_lua_runtime *runtime);

// Raises what the library has reported, if anything.
void qn_lua_check(qn_lua_call *call);

// Zeroed memory, aligned for any component, until the call ends. `release`, unless null, is then
// given it, for what has been put there since.
void *qn_lua_scratch(qn_lua_call *call, size_t count, size_t size,
                     void (*release)(qn_world *world, void *memory));

// Releases it all, newest first. `world` is null if the call has none, or has closed it.
void qn_lua_release_scratch(qn_lua_call *call, qn_world *world);

// Queues changes until the call ends. Any allocation in Lua may run a script's finaliser, so do
// this before making Lua values while holding a pointer into the world, or a walk.
void qn_lua_defer_changes(qn_lua_call *call);

// Whether a finaliser makes the call, or one around it, in the midst of another.
bool qn_lua_is_interrupting(const qn_lua_call *call);

// Refuses a call that a finaliser makes in the midst of another. For calls that cannot be queued,
// and would pull types or memory from under that one.
void qn_lua_forbid_in_finaliser(qn_lua_call *call);

#endif
