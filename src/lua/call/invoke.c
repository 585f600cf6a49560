// A script runs on a thread of its own. A failed thread keeps its stack, which is the only way to
// learn the line at which memory ran out: Lua calls no message handler for that.
#include "lua/call/invoke.h"
#include "lua/call/limit.h"
#include "lua/lifetime/loops.h"
#include "lua/runtime/memory.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

typedef struct script_failure {
    int status;
    char text[sizeof(qn_lua_location) + 128]; // unless empty, it stands for the error
} script_failure;

static int make_thread(lua_State *L) {
    int depth = qn_lua_runtime_make(L)->depth;
    qn_lua_push_table(L, QN_LUA_THREADS);
    lua_newthread(L);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, depth + 1);
    return 1;
}

// Pushes the thread for this depth, or an error. One that has failed is not used again.
static int push_thread(lua_State *L, const qn_lua_runtime *runtime) {
    if (runtime != NULL) {
        qn_lua_push_table(L, QN_LUA_THREADS);
        lua_rawgeti(L, -1, runtime->depth + 1);
        lua_replace(L, -2);
        if (lua_isthread(L, -1)) {
            return LUA_OK;
        }
        lua_pop(L, 1);
    }
    lua_pushcfunction(L, make_thread);
    return lua_pcall(L, 0, 1, 0);
}

static void forget_thread(lua_State *L, const qn_lua_runtime *runtime) {
    qn_lua_push_table(L, QN_LUA_THREADS);
    lua_pushnil(L);
    lua_rawseti(L, -2, runtime->depth);
    lua_pop(L, 1);
}

static int call_without_yielding(lua_State *thread) {
    lua_call(thread, lua_gettop(thread) - 1, LUA_MULTRET);
    return lua_gettop(thread);
}

static int push_failure_text(lua_State *L) {
    lua_pushstring(L, ((const script_failure *)lua_touserdata(L, 1))->text);
    return 1;
}

static void note_limit(const qn_lua_runtime *runtime, script_failure *failure) {
    failure->status = LUA_ERRRUN;
    (void)snprintf(failure->text, sizeof failure->text,
                   "%sthe script ran past its limit of %" PRIu64 " instructions",
                   runtime->limit_passed_at.text, runtime->limits.instructions);
}

static void note_lack_of_memory(const qn_lua_runtime *runtime, lua_State *thread,
                                script_failure *failure) {
    qn_lua_location location = qn_lua_where(thread);
    if (runtime->limits.memory != 0) {
        (void)snprintf(failure->text, sizeof failure->text,
                       "%snot enough memory: the script's limit is %zu bytes", location.text,
                       runtime->limits.memory);
    } else {
        (void)snprintf(failure->text, sizeof failure->text, "%snot enough memory", location.text);
    }
}

// Closes the thread's variables, and pushes its error on `L`.
static void unwind(lua_State *L, qn_lua_runtime *runtime, lua_State *thread,
                   script_failure *failure) {
    // See limit.h. The loops of a thread that is left as it is are closed by the caller.
    bool closes = true;
    if (qn_lua_is_over_limit(runtime)) {
        note_limit(runtime, failure);
        closes = !runtime->is_halted && !qn_lua_may_close_with_script(thread);
        lua_pushnil(L);
    } else {
        if (failure->status == LUA_ERRMEM) {
            note_lack_of_memory(runtime, thread, failure);
        }
        lua_pushvalue(thread, -1);
        lua_xmove(thread, L, 1);
    }
    if (runtime->depth == 1) {
        // What its loops queued is applied now, and the observers of that need instructions.
        runtime->instructions = 0;
    }
    if (closes && lua_resetthread(thread) != LUA_OK) {
        // As in lua_pcall, the error of a __close method takes the place of the one before.
        lua_pop(L, 1);
        lua_xmove(thread, L, 1);
    }
    if (failure->text[0] == '\0' && qn_lua_is_over_limit(runtime)) {
        note_limit(runtime, failure);
    }
    forget_thread(L, runtime);
}

static void fail_with_text(lua_State *L, script_failure *failure, int status, const char *location,
                           const char *text) {
    failure->status = status;
    (void)snprintf(failure->text, sizeof failure->text, "%s%s", location, text);
    lua_pushnil(L); // in place of the error, until the text can be made a string
}

// Runs the function that the thread holds, and leaves its results or its error on `L`.
static void run(lua_State *L, qn_lua_runtime *runtime, lua_State *thread, int result_count,
                script_failure *failure) {
    uint64_t first_loop = runtime->loops_begun + 1;
    int count = 0;
    qn_lua_install_hook(runtime, thread, L);
    failure->status = lua_resume(thread, L, lua_gettop(thread) - 1, &count);
    // It may have caught the limit's error, and returned without another instruction.
    if (failure->status != LUA_OK || qn_lua_is_over_limit(runtime)) {
        unwind(L, runtime, thread, failure);
    } else if (runtime->coroutine_loops > 0) {
        qn_lua_end_lost_loops(L, runtime, NULL, first_loop);
    }
    // An open loop would go on queuing the changes of whoever called the script.
    qn_lua_location left_open;
    bool any_left = qn_lua_close_loops(runtime, NULL, first_loop, &left_open);
    if (failure->status != LUA_OK) {
        return;
    }
    int wanted = result_count == LUA_MULTRET ? count : result_count;
    if (any_left) {
        fail_with_text(L, failure, LUA_ERRRUN, left_open.text, QN_LUA_LEFT_OPEN);
    } else if (!lua_checkstack(L, wanted + 1) || !lua_checkstack(thread, wanted)) {
        fail_with_text(L, failure, LUA_ERRMEM, "", "not enough memory");
    } else {
        lua_settop(thread, wanted);
        lua_xmove(thread, L, wanted);
    }
    lua_settop(thread, 0);
}

int qn_lua_invoke(lua_State *L, qn_lua_runtime *runtime, int argument_count, int result_count) {
    int base = lua_gettop(L) - argument_count;
    if (runtime != NULL) {
        qn_lua_collect_if_due(L, runtime);
    }
    int status = lua_checkstack(L, 5) ? push_thread(L, runtime) : LUA_ERRMEM;
    // From here on, an error takes the place of the function and its arguments.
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
    if (runtime == NULL) {
        // Making the thread has made it.
        runtime = qn_lua_runtime_find(L);
    }
    assert(lua_status(thread) == LUA_OK && lua_gettop(thread) == 0);
    // The thread stays on this stack while it runs, since a failure takes it out of its table.
    lua_insert(L, base);
    lua_pushcfunction(thread, call_without_yielding);
    lua_xmove(L, thread, argument_count + 1);

    // The mark tells the script's calls from those of a finaliser, which have none before them.
    qn_lua_call mark;
    mark.wrapper = NULL;
    mark.L = thread;
    mark.outer = runtime->call;
    mark.is_callback = true;
    runtime->call = &mark;
    if (runtime->depth == 0) {
        // The limit is for one call of the host's, with all the callbacks within it.
        runtime->instructions = 0;
    }
    runtime->depth++;
    script_failure failure;
    failure.text[0] = '\0';
    run(L, runtime, thread, result_count, &failure);
    assert(runtime->call == &mark && runtime->depth > 0);
    runtime->depth--;
    runtime->call = mark.outer;

    lua_remove(L, base);
    if (failure.status != LUA_OK && runtime->memory.was_refused) {
        // What it had made is garbage now, and may well fill the limit.
        runtime->memory.collect_at = 0;
        runtime->memory.was_refused = false;
    }
    if (failure.text[0] != '\0') {
        // If this fails, its own error is a string that says why.
        lua_pop(L, 1);
        lua_pushcfunction(L, push_failure_text);
        lua_pushlightuserdata(L, &failure);
        (void)lua_pcall(L, 1, 1, 0);
    }
    assert(failure.status == LUA_OK || lua_gettop(L) == base);
    assert(failure.status != LUA_OK || result_count == LUA_MULTRET ||
           lua_gettop(L) == base - 1 + result_count);
    return failure.status;
}

static int to_string(lua_State *L) {
    luaL_tolstring(L, 1, NULL);
    return 1;
}

static int describe_error(lua_State *L) {
    lua_pushcfunction(L, to_string);
    lua_pushvalue(L, 1);
    (void)lua_pcall(L, 1, 1, 0);
    if (lua_type(L, -1) != LUA_TSTRING) {
        lua_pushfstring(L, "an error whose value is a %s", luaL_typename(L, 1));
    }
    return 1;
}

void qn_lua_stringify_error(lua_State *L, qn_lua_runtime *runtime) {
    if (lua_type(L, -1) != LUA_TSTRING) {
        // Only a limit or a lack of memory can make this fail, and each gives a string.
        lua_pushcfunction(L, describe_error);
        lua_insert(L, -2);
        qn_lua_invoke(L, runtime, 1, 1);
    }
}

void qn_lua_call_back(qn_lua_call *call, int argument_count, int result_count) {
    if (qn_lua_invoke(call->L, call->runtime, argument_count, result_count) != LUA_OK) {
        call->has_location = true;
        lua_error(call->L);
    }
    if (call->wrapper->world == NULL) {
        qn_lua_raise(call->L, "the world is closed");
    }
}

int qn_lua_pcall(lua_State *L, int argument_count, int result_count) {
    qn_lua_runtime *runtime = lua_checkstack(L, 2) ? qn_lua_runtime_find(L) : NULL;
    int status = qn_lua_invoke(L, runtime, argument_count, result_count);
    if (status != LUA_OK && lua_type(L, -1) != LUA_TSTRING) {
        // The function ran, so there is a runtime by now, and room on the stack.
        qn_lua_stringify_error(L, qn_lua_runtime_find(L));
    }
    return status;
}
