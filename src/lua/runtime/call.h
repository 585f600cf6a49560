// A call from Lua into the library.
//
// Each runs under a lua_pcall of its own, so its code may raise an error anywhere outside the
// library's callbacks, and what it borrowed is still given back. Whatever the library reports
// meanwhile becomes the call's error, with the script's line, so a method need not look at a status
// unless it has to stop.
#ifndef QUOIN_LUA_RUNTIME_CALL_H
#define QUOIN_LUA_RUNTIME_CALL_H

#include "lua/runtime/runtime.h"

typedef struct qn_lua_call {
    qn_world *world;
    void *handle;     // of the object whose method this is
    const char *name; // of the method
    struct qn_lua_world *owner;
    qn_lua_runtime *runtime;

    lua_State *L;
    struct qn_lua_call *outer;
    bool is_callback; // it only marks where script code was called back, and has no world
    bool held;
    bool placed;                   // its error already says where it arose
    bool kept_error;               // the runtime's store has one for it
    bool first_is_kept;            // and that is its first failure
    struct qn_lua_object *charged; // or null; see qn_lua_charge
    uint64_t requested_before;
    size_t failures;
    char message[QN_MAX_ERROR_TEXT]; // of the first
    struct qn_lua_loan *loans;
    size_t room_used;
    char room[512];
} qn_lua_call;

// It finds its arguments on the stack and returns as a lua_CFunction does.
typedef int qn_lua_body(lua_State *L, qn_lua_call *call);

// Runs `body` on the whole stack, whose first value must keep `owner` alive. For a lua_CFunction to
// return through. `owner` is null for a function of the module.
int qn_lua_enter(lua_State *L, struct qn_lua_world *owner, void *handle, const char *name,
                 qn_lua_body *body);

// The same for a method of the object that is the first value. The call is charged to it.
int qn_lua_enter_object(lua_State *L, struct qn_lua_object *object, const char *name,
                        qn_lua_body *body);

// Raises an error, formatted as by printf.
_Noreturn void qn_lua_raise(lua_State *L, const char *format, ...) QN_PRINTF(2, 3);

// Raises what the library has reported, if anything.
void qn_lua_check(qn_lua_call *call);

// Reports a callback's error, which is on top of the stack as its value and then as its message,
// and pops both. A script's call that fails by it raises the value itself, unless that is a string.
void qn_lua_report(lua_State *L, const struct qn_lua_world *owner, const qn_world *world,
                   qn_status status);

// Counts what the rest of the call asks of the host's allocator as the weight of the object, which
// must stay on the stack. A script's own world needs none of this: qn_lua_resize counts its memory.
void qn_lua_charge(qn_lua_call *call, struct qn_lua_object *object);

// Zeroed memory, aligned for any component, until the call ends. `release`, unless null, is then
// given it, for what has been put there since.
void *qn_lua_borrow(qn_lua_call *call, size_t count, size_t size,
                    void (*release)(qn_world *world, void *memory));

// Queues changes until the call ends. Any allocation in Lua may run a script's finaliser, so do
// this before making Lua values while holding a pointer into the world, or a walk.
void qn_lua_hold(qn_lua_call *call);

// Whether a finaliser makes the call, or one around it, in the midst of another.
bool qn_lua_is_interrupting(const qn_lua_call *call);

// Refuses a call that a finaliser makes in the midst of another. For calls that cannot be queued,
// and would pull types or memory from under that one.
void qn_lua_need_turn(qn_lua_call *call);

#endif
