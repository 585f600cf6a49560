#include "lua/lifetime/loops.h"
#include "lua/runtime/stack.h"

// A callback's thread is closed as soon as it fails, and the main thread cannot fail.
static bool is_in_coroutine(const qn_lua_call *call) {
    const qn_lua_call *outer = call->outer;
    bool in_callback = outer != NULL && outer->is_callback && outer->L == call->L;
    return !in_callback && call->L != call->runtime->main;
}

// Were a failed coroutine collected first, whether its loop ends would depend on the collector.
static void anchor_coroutine(lua_State *L, const qn_lua_world *wrapper, const qn_lua_loop *loop) {
    qn_lua_push_table(L, QN_LUA_COROUTINES);
    lua_pushthread(L);
    lua_rawsetp(L, -2, loop);
    if (!qn_lua_push_anchor(L, wrapper, QN_LUA_LOOP_THREADS)) {
        qn_lua_raise(L, QN_LUA_GARBAGE);
    }
    lua_pushthread(L);
    lua_rawsetp(L, -2, loop);
    lua_pop(L, 2);
}

static void release_coroutine(lua_State *L, qn_lua_loop *loop) {
    loop->coroutine = NULL;
    if (lua_checkstack(L, 3) && qn_lua_push_anchor(L, loop->wrapper, QN_LUA_LOOP_THREADS)) {
        lua_pushnil(L);
        lua_rawsetp(L, -2, loop);
        lua_pop(L, 1);
    }
}

static qn_lua_loop *take_spare(lua_State *L, qn_lua_runtime *runtime) {
    qn_lua_loop *loop = runtime->spare_loops;
    if (loop != NULL) {
        runtime->spare_loops = loop->next;
        return loop;
    }
    qn_lua_push_table(L, QN_LUA_LOOPS);
    loop = lua_newuserdatauv(L, sizeof *loop, 0);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
    lua_pop(L, 1);
    return loop;
}

qn_lua_loop *qn_lua_open_loop(qn_lua_call *call, qn_query *query) {
    lua_State *L = call->L;
    qn_lua_runtime *runtime = call->runtime;
    QN_LUA_NOTE_TOP(L);
    qn_lua_loop *loop = take_spare(L, runtime);
    loop->in_coroutine = is_in_coroutine(call);
    if (loop->in_coroutine) {
        anchor_coroutine(L, call->wrapper, loop);
        loop->coroutine = L;
        runtime->coroutine_loops++;
    }
    QN_LUA_ASSERT_PUSHED(L, 0);

    // Nothing fails from here on. No serial is used twice, so the views of the loop that last had
    // this memory stay stale.
    loop->serial = ++runtime->loops_begun;
    loop->wrapper = call->wrapper;
    loop->line = qn_lua_find_line(L);
    loop->next = runtime->open_loops;
    runtime->open_loops = loop;
    qn_defer_begin(call->world);
    loop->query = query;
    loop->it = qn_query_iter(query);
    qn_iter_lend_nothing_(&loop->it);
    loop->row = 0;
    loop->item_count = 0;
    return loop;
}

static void move_to_spares(qn_lua_runtime *runtime, qn_lua_loop *loop) {
    assert(loop->serial != 0);
    if (loop->in_coroutine) {
        assert(runtime->coroutine_loops > 0);
        release_coroutine(qn_lua_running(runtime), loop);
        runtime->coroutine_loops--;
    }
    // Coroutines may close their loops in any order, so it need not be the newest.
    qn_lua_loop **link = &runtime->open_loops;
    while (*link != loop) {
        assert(*link != NULL);
        link = &(*link)->next;
    }
    *link = loop->next;
    loop->serial = 0;
    loop->next = runtime->spare_loops;
    runtime->spare_loops = loop;
}

void qn_lua_close_loop(qn_lua_loop *loop) {
    qn_world *world = loop->wrapper->world;
    assert(world != NULL);
    qn_iter_end(&loop->it);
    // The views must be stale before rows move, since the observers of that may look at them.
    move_to_spares(loop->wrapper->runtime, loop);
    qn_defer_end(world);
}

// The newest open loop of the world, or of any for null, unless it is older than `first_serial`.
static qn_lua_loop *find_open(const qn_lua_runtime *runtime, const qn_lua_world *wrapper,
                              uint64_t first_serial) {
    for (qn_lua_loop *loop = runtime->open_loops; loop != NULL; loop = loop->next) {
        assert(loop->next == NULL || loop->next->serial < loop->serial);
        if (wrapper == NULL || loop->wrapper == wrapper) {
            return loop->serial >= first_serial ? loop : NULL;
        }
    }
    return NULL;
}

bool qn_lua_has_open_loop(const qn_lua_world *wrapper) {
    for (const qn_lua_loop *loop = wrapper->runtime->open_loops; loop != NULL; loop = loop->next) {
        if (loop->wrapper == wrapper) {
            return true;
        }
    }
    return false;
}

bool qn_lua_is_looping(const qn_lua_runtime *runtime, const qn_query *query) {
    for (const qn_lua_loop *loop = runtime->open_loops; loop != NULL; loop = loop->next) {
        if (loop->query == query) {
            return true;
        }
    }
    return false;
}

bool qn_lua_writes_through(const qn_lua_call *call) {
    // The call that a finaliser interrupts may be reading the strings and lists of the old value.
    if (!qn_is_deferred(call->world) || qn_lua_is_interrupting(call)) {
        return false;
    }
    if (qn_lua_has_open_loop(call->wrapper)) {
        return true;
    }
    // A call around this one, such as `batch`, has asked for changes to wait.
    for (const qn_lua_call *outer = call->outer; outer != NULL; outer = outer->outer) {
        if (outer->wrapper == call->wrapper && outer->defers_changes) {
            return false;
        }
    }
    // Outside a callback, it is the host that has asked.
    return call->wrapper->callbacks_running > 0;
}

static bool is_chosen(const qn_lua_loop *loop, const qn_lua_world *wrapper, uint64_t first_serial) {
    return loop->in_coroutine && loop->serial >= first_serial &&
           (wrapper == NULL || loop->wrapper == wrapper);
}

static bool is_gone_or_failed(lua_State *coroutine) {
    return coroutine == NULL ||
           (lua_status(coroutine) != LUA_OK && lua_status(coroutine) != LUA_YIELD);
}

bool qn_lua_may_have_failed_loops(const qn_lua_world *wrapper) {
    for (const qn_lua_loop *loop = wrapper->runtime->open_loops; loop != NULL; loop = loop->next) {
        if (is_chosen(loop, wrapper, 0) && is_gone_or_failed(loop->coroutine)) {
            return true;
        }
    }
    return false;
}

static bool is_lost(lua_State *L, const qn_lua_loop *loop) {
    qn_lua_push_table(L, QN_LUA_COROUTINES);
    lua_rawgetp(L, -1, loop);
    lua_State *coroutine = lua_tothread(L, -1);
    lua_pop(L, 2);
    return is_gone_or_failed(coroutine);
}

static void close_lost(lua_State *L, const qn_lua_runtime *runtime, const qn_lua_world *wrapper,
                       uint64_t first_serial) {
    qn_lua_loop *loop = runtime->open_loops;
    while (loop != NULL) {
        if (is_chosen(loop, wrapper, first_serial) && is_lost(L, loop)) {
            qn_lua_close_loop(loop);
            // Observers may have opened and closed others.
            loop = runtime->open_loops;
        } else {
            loop = loop->next;
        }
    }
}

void qn_lua_end_failed_loops(qn_lua_call *call) {
    if (!qn_lua_is_interrupting(call)) {
        close_lost(call->L, call->runtime, call->wrapper, 0);
        // As for any loop that an error ends, that error is the only one.
        call->failures = 0;
    }
}

void qn_lua_end_lost_loops(lua_State *L, qn_lua_runtime *runtime, const qn_lua_world *wrapper,
                           uint64_t first_serial) {
    QN_LUA_NOTE_TOP(L);
    close_lost(L, runtime, wrapper, first_serial);
    // Only the collector knows whether a script can still resume a coroutine. Without the world's
    // reference to it, a full collection clears the weak one if no script can.
    bool any_suspended = false;
    for (qn_lua_loop *loop = runtime->open_loops; loop != NULL; loop = loop->next) {
        if (is_chosen(loop, wrapper, first_serial)) {
            release_coroutine(L, loop);
            any_suspended = true;
        }
    }
    if (any_suspended) {
        lua_gc(L, LUA_GCCOLLECT);
        close_lost(L, runtime, wrapper, first_serial);
    }
    QN_LUA_ASSERT_PUSHED(L, 0);
}

bool qn_lua_close_loops(qn_lua_runtime *runtime, const qn_lua_world *wrapper, uint64_t first_serial,
                        qn_lua_location *location) {
    bool any = false;
    // Closing one runs observers, which may change the list, so each search starts afresh.
    for (;;) {
        qn_lua_loop *loop = find_open(runtime, wrapper, first_serial);
        if (loop == NULL) {
            return any;
        }
        any = true;
        *location = qn_lua_format_line(&loop->line);
        qn_lua_close_loop(loop);
    }
}

void qn_lua_forget_loops(const qn_lua_world *wrapper) {
    while (qn_lua_has_open_loop(wrapper)) {
        move_to_spares(wrapper->runtime, find_open(wrapper->runtime, wrapper, 0));
    }
}
