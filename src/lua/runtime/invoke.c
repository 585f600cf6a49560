// A script runs on a thread of its own. A failed thread keeps its stack, which is the only way to
// learn the line at which memory ran out: Lua calls no message handler for that.
#include "lua/runtime/invoke.h"
#include "lua/query/loop.h"
#include "lua/runtime/limit.h"

#include <inttypes.h>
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

static int push_fault_text(lua_State *L) {
    lua_pushstring(L, ((const fault *)lua_touserdata(L, 1))->text);
    return 1;
}

static void note_limit(const qn_lua_runtime *runtime, fault *found) {
    found->status = LUA_ERRRUN;
    (void)snprintf(found->text, sizeof found->text,
                   "%sthe script ran past its limit of %" PRIu64 " instructions",
                   runtime->spent_at.text, runtime->limits.instructions);
}

static void note_lack_of_memory(const qn_lua_runtime *runtime, lua_State *thread, fault *found) {
    qn_lua_place place = qn_lua_place_of(thread);
    if (runtime->limits.memory != 0) {
        (void)snprintf(found->text, sizeof found->text,
                       "%snot enough memory: the script's limit is %zu bytes", place.text,
                       runtime->limits.memory);
    } else {
        (void)snprintf(found->text, sizeof found->text, "%snot enough memory", place.text);
    }
}

// Closes the thread's variables, and pushes its error on `L`.
static void unwind(lua_State *L, qn_lua_runtime *runtime, lua_State *thread, fault *found) {
    // See limit.h. The loops of a thread that is left as it is are closed by the caller.
    bool closes = true;
    if (qn_lua_is_spent(runtime)) {
        note_limit(runtime, found);
        closes = !qn_lua_may_close_with_script(thread);
        lua_pushnil(L);
    } else {
        if (found->status == LUA_ERRMEM) {
            note_lack_of_memory(runtime, thread, found);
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
    if (found->text[0] == '\0' && qn_lua_is_spent(runtime)) {
        note_limit(runtime, found);
    }
    forget_thread(L, runtime);
}

// Runs the function that the thread holds, and leaves its results or its error on `L`.
static void run(lua_State *L, qn_lua_runtime *runtime, lua_State *thread, int result_count,
                fault *found) {
    uint64_t first_loop = runtime->loops_begun + 1;
    int count = 0;
    qn_lua_watch(runtime, thread, L);
    found->status = lua_resume(thread, L, lua_gettop(thread) - 1, &count);
    // It may have caught the limit's error, and returned without another instruction.
    if (found->status != LUA_OK || qn_lua_is_spent(runtime)) {
        unwind(L, runtime, thread, found);
    } else if (runtime->coroutine_loops > 0) {
        qn_lua_end_lost_loops(L, runtime, NULL, first_loop);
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
    }
    if (found.text[0] != '\0') {
        // If this fails, its own error is a string that says why.
        lua_pop(L, 1);
        lua_pushcfunction(L, push_fault_text);
        lua_pushlightuserdata(L, &found);
        (void)lua_pcall(L, 1, 1, 0);
    }
    return found.status;
}

static int to_string(lua_State *L) {
    luaL_tolstring(L, 1, NULL);
    return 1;
}

static int spell(lua_State *L) {
    lua_pushcfunction(L, to_string);
    lua_pushvalue(L, 1);
    (void)lua_pcall(L, 1, 1, 0);
    if (lua_type(L, -1) != LUA_TSTRING) {
        lua_pushfstring(L, "an error whose value is a %s", luaL_typename(L, 1));
    }
    return 1;
}

void qn_lua_spell_error(lua_State *L, qn_lua_runtime *runtime) {
    if (lua_type(L, -1) != LUA_TSTRING) {
        // Only a limit or a lack of memory can make this fail, and each gives a string.
        lua_pushcfunction(L, spell);
        lua_insert(L, -2);
        qn_lua_invoke(L, runtime, 1, 1);
    }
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
    int status = qn_lua_invoke(L, runtime, argument_count, result_count);
    if (status != LUA_OK && lua_type(L, -1) != LUA_TSTRING) {
        // The function ran, so there is a runtime by now, and room on the stack.
        qn_lua_spell_error(L, qn_lua_runtime_find(L));
    }
    return status;
}
