// The loops that scripts have open, and closing those that a script cannot close itself.
//
// An open loop holds a qn_defer_begin on its world. So nothing that a script does, and no function
// of the host's that it calls, can move the values that the loop's views point at.
#ifndef QUOIN_LUA_LIFETIME_LOOPS_H
#define QUOIN_LUA_LIFETIME_LOOPS_H

#include "lua/runtime/call.h"

#define QN_LUA_LEFT_OPEN "this loop was left open, as by a coroutine that yielded in it"

// How a fetch becomes a Lua value.
typedef enum qn_lua_item_kind {
    QN_LUA_ITEM_COMPONENT, // the entity's component
    QN_LUA_ITEM_RESOURCE,
    QN_LUA_ITEM_OF_TARGET, // Relation:Name, or @variable:Name
    QN_LUA_ITEM_VARIABLE,
    QN_LUA_ITEM_LINKS,
    QN_LUA_ITEM_FLAG,
    QN_LUA_ITEM_ALL,
} qn_lua_item_kind;

typedef struct qn_lua_item {
    qn_lua_item_kind kind;
    size_t position; // among the query's fetches
    const qn_fetch *fetch;
    const struct qn_lua_layout *layout; // null for a flag, for `*` and until a late one is known
    const char *values;                 // of the batch, for the entity's own
} qn_lua_item;

typedef struct qn_lua_loop {
    uint64_t serial; // zero while it is not open
    qn_lua_world *wrapper;
    struct qn_lua_loop *next;
    bool in_coroutine;    // one of the script's own began it, and the world anchors that
    lua_State *coroutine; // that one, for as long as it is anchored
    const qn_query *query;
    qn_iter it;
    size_t row; // the next
    size_t item_count;
    bool is_plain; // every item is a view or a flag, which takes no call to push
    qn_lua_item items[QN_MAX_FETCHES];
    qn_lua_line line; // where it began
} qn_lua_loop;

// A run of a query of the call's world, with no items yet. This may raise an error, but the loop is
// open only once it returns.
qn_lua_loop *qn_lua_open_loop(qn_lua_call *call, qn_query *query);

// Makes its views stale. If it was the last thing to defer changes, they are applied.
void qn_lua_close_loop(qn_lua_loop *loop);

bool qn_lua_has_open_loop(const qn_lua_world *wrapper);

// Whether an open loop runs over the query.
bool qn_lua_is_looping(const qn_lua_runtime *runtime, const qn_query *query);

// Whether a set that this call makes should overwrite its value at once although changes are
// queued: in a loop and in an observer, but not where the script or the host has asked for a batch.
bool qn_lua_writes_through(const qn_lua_call *call);

// Lua closes no variable of a coroutine that has failed, so each call ends the loops of those
// first.
void qn_lua_end_failed_loops(qn_lua_call *call);

// False if that would find nothing to do. It calls no script, and uses no stack.
bool qn_lua_may_have_failed_loops(const qn_lua_world *wrapper);

// Whether the world is open, and a call can be made on it without ending loops first.
QN_INLINE bool qn_lua_is_ready(const qn_lua_world *wrapper) {
    return wrapper->world != NULL &&
           (wrapper->runtime->coroutine_loops == 0 || !qn_lua_may_have_failed_loops(wrapper));
}

// Ends the loops, chosen as below, that can never go on: those whose coroutine has failed or is
// garbage. If any is suspended, it takes a full collection to tell, and qn_lua_close_loops must
// follow for the rest. It needs three free stack slots.
void qn_lua_end_lost_loops(lua_State *L, qn_lua_runtime *runtime, const qn_lua_world *wrapper,
                           uint64_t first_serial);

// Closes the open loops from `first_serial` on, of one world or, for null, of all, and applies what
// they queued. Returns whether there were any, and where the oldest began.
bool qn_lua_close_loops(qn_lua_runtime *runtime, const qn_lua_world *wrapper, uint64_t first_serial,
                        qn_lua_location *location);

// Makes the loops of a world stale, without a word to the world.
void qn_lua_forget_loops(const qn_lua_world *wrapper);

#endif
