// A script runs on a thread of its own. A failed thread keeps its stack, which is the only way to
// learn the line at which memory ran out: Lua calls no message handler for that.
#include "invoke.h"
#include "loop.h"

#include <stdio.h>

typedef struct fault {
    int status;
    char text[sizeof(qn_lua_place) + 128]; // unless empty, it stands for the error
} fault;

lua_State *qn_lua_running(const qn_lua_runtime *runtime) {
    return runtime->call != NULL ? runtime->call->L : runtime->main;
}

static int make_thread(lua_State *L) {
    int depth = qn_lua_runtime_make(L)->depth;
    qn_lua_push_store(L, QN_LUA_THREADS);
    lua_newthread(L);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, depth + 1);
    return 1;
}

// Pushes the thread for this depth, or an error. One that has failed is not used again.
static int push_thread(lua_State *L, const qn_lua_runtime *runtime) {
    if (runtime != NULL) {
        qn_lua_push_store(L, QN_LUA_THREADS);
        lua_rawgeti(L, -1, runtime->depth + 1);
        lua_remove(L, -2);
        if (lua_isthread(L, -1)) {
            return LUA_OK;
        }
        lua_pop(L, 1);
    }
    lua_pushcfunction(L, make_thread);
    return lua_pcall(L, 0, 1, 0);
}

static void forget_thread(lua_State *L, const qn_lua_runtime *runtime) {
    qn_lua_push_store(L, QN_LUA_THREADS);
    lua_pushnil(L);
    lua_rawseti(L, -2, runtime->depth);
    lua_pop(L, 1);
}

static int call_without_yielding(lua_State *thread) {
    lua_call(thread, lua_gettop(thread) - 1, LUA_MULTRET);
    return lua_gettop(thread);
}

// Takes the fault and the error's value, and gives the message.
static int describe(lua_State *L) {
    const fault *found = lua_touserdata(L, 1);
    if (found->text[0] != '\0') {
        lua_pushstring(L, found->text);
    } else {
        luaL_tolstring(L, 2, NULL);
    }
    return 1;
}

// Closes the thread's variables, and moves its error to `L`.
static void unwind(lua_State *L, qn_lua_runtime *runtime, lua_State *thread, fault *found) {
    qn_lua_place place = qn_lua_place_of(thread);
    if (found->status == LUA_ERRMEM && runtime->limits.memory != 0) {
        (void)snprintf(found->text, sizeof found->text,
                       "%snot enough memory: the script's limit is %zu bytes", place.text,
                       runtime->limits.memory);
    } else if (found->status == LUA_ERRMEM) {
        (void)snprintf(found->text, sizeof found->text, "%snot enough memory", place.text);
    }
    lua_pushvalue(thread, -1);
    lua_xmove(thread, L, 1);
    if (runtime->depth == 1) {
        // What its loops queued is applied now, and the observers of that need instructions.
        runtime->instructions = 0;
    }
    lua_resetthread(thread);
    forget_thread(L, runtime);
}

// Runs the function that the thread holds, and leaves its results or its error on `L`.
static void run(lua_State *L, qn_lua_runtime *runtime, lua_State *thread, int result_count,
                fault *found) {
    uint64_t first_loop = runtime->loops_begun + 1;
    int count = 0;
    qn_lua_watch(runtime, thread, L);
    found->status = lua_resume(thread, L, lua_gettop(thread) - 1, &count);
    if (found->status != LUA_OK) {
        unwind(L, runtime, thread, found);
    }
    qn_lua_place left_open;
    bool any_left = qn_lua_close_loops(runtime, NULL, first_loop, &left_open);
    if (found->status != LUA_OK) {
        return;
    }
    int wanted = result_count == LUA_MULTRET ? count : result_count;
    if (any_left || !lua_checkstack(L, wanted + 1) || !lua_checkstack(thread, wanted)) {
        found->status = any_left ? LUA_ERRRUN : LUA_ERRMEM;
        (void)snprintf(found->text, sizeof found->text, "%s%s", any_left ? left_open.text : "",
                       any_left ? QN_LUA_LEFT_OPEN : "not enough memory");
        lua_pushnil(L);
    } else {
        lua_settop(thread, wanted);
        lua_xmove(thread, L, wanted);
    }
    lua_settop(thread, 0);
}

int qn_lua_invoke(lua_State *L, qn_lua_runtime *runtime, int argument_count, int result_count) {
    int base = lua_gettop(L) - argument_count;
    if (runtime != NULL) {
        qn_lua_keep_room(L, runtime);
    }
    int status = lua_checkstack(L, 5) ? push_thread(L, runtime) : LUA_ERRMEM;
    if (status != LUA_OK && status != LUA_ERRMEM) {
        lua_copy(L, -1, base);
        lua_settop(L, base);
        return status;
    }
    lua_State *thread = status == LUA_OK ? lua_tothread(L, -1) : NULL;
    if (thread == NULL || !lua_checkstack(thread, argument_count + 2)) {
        // Lua keeps this string, so pushing it cannot fail.
        lua_settop(L, base - 1);
        lua_pushliteral(L, "not enough memory");
        return LUA_ERRMEM;
    }
    runtime = runtime != NULL ? runtime : qn_lua_runtime_find(L);
    lua_insert(L, base);
    lua_pushcfunction(thread, call_without_yielding);
    lua_xmove(L, thread, argument_count + 1);

    qn_lua_call mark;
    mark.owner = NULL;
    mark.L = thread;
    mark.outer = runtime->call;
    mark.is_callback = true;
    runtime->call = &mark;
    runtime->instructions = runtime->depth == 0 ? 0 : runtime->instructions;
    runtime->depth++;
    fault found;
    found.text[0] = '\0';
    run(L, runtime, thread, result_count, &found);
    runtime->depth--;
    runtime->call = mark.outer;

    lua_remove(L, base);
    if (found.status != LUA_OK) {
        // What it had made is garbage now, and may well fill the limit.
        runtime->collect_at = runtime->refused ? 0 : runtime->collect_at;
        runtime->refused = false;
        lua_pushcfunction(L, describe);
        lua_pushlightuserdata(L, &found);
        lua_rotate(L, base, 2);
        if (lua_pcall(L, 2, 1, 0) != LUA_OK && !lua_isstring(L, -1)) {
            lua_pop(L, 1);
            lua_pushliteral(L, "not enough memory");
        }
    }
    return found.status;
}

void qn_lua_call_back(qn_lua_call *call, int argument_count, int result_count) {
    if (qn_lua_invoke(call->L, call->runtime, argument_count, result_count) != LUA_OK) {
        call->placed = true;
        lua_error(call->L);
    }
    if (call->owner->world == NULL) {
        qn_lua_raise(call->L, "the world is closed");
    }
}

int qn_lua_pcall(lua_State *L, int argument_count, int result_count) {
    qn_lua_runtime *runtime = lua_checkstack(L, 2) ? qn_lua_runtime_find(L) : NULL;
    return qn_lua_invoke(L, runtime, argument_count, result_count);
}
