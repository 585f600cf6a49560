#include "lua/call/limit.h"
#include "lua/mod/budget.h"
#include "lua/runtime/call.h"
#include "lua/runtime/memory.h"

enum {
    HOOK_PERIOD = 1000,     // instructions
    SEARCHED_LEVELS = 1000, // lua_getstack counts from the top each time, so a search is quadratic
};

bool qn_lua_may_close_with_script(lua_State *thread) {
    lua_Debug frame;
    if (!lua_checkstack(thread, 3) || lua_getstack(thread, SEARCHED_LEVELS, &frame)) {
        return true;
    }
    int top = lua_gettop(thread);
    for (int level = 0; lua_getstack(thread, level, &frame); level++) {
        for (int local = 1; lua_getlocal(thread, &frame, local) != NULL; local++) {
            bool closes = luaL_getmetafield(thread, -1, "__close") != LUA_TNIL;
            bool by_script = closes && !lua_iscfunction(thread, -1);
            lua_settop(thread, top);
            if (by_script) {
                return true;
            }
        }
    }
    return false;
}

static void count_instructions(lua_State *L, lua_Debug *event);

static void stop(lua_State *L, const qn_lua_runtime *runtime) {
    // From now on every instruction fails, so that a pcall or a resume cannot keep the script
    // going.
    lua_sethook(L, count_instructions, LUA_MASKCOUNT, 1);
    for (const qn_lua_call *call = runtime->call; call != NULL; call = call->outer) {
        if (lua_gethook(call->L) == count_instructions) {
            lua_sethook(call->L, count_instructions, LUA_MASKCOUNT, 1);
        }
    }
    if (lua_isyieldable(L) && qn_lua_may_close_with_script(L)) {
        // After an error, coroutine.wrap would close its variables with the hook off.
        lua_yield(L, 0);
        return;
    }
    // lua_error takes this text for a lack of memory, the one error that gets no message handler.
    // No script goes on to read it, and qn_lua_invoke gives the true message.
    lua_pushliteral(L, "not enough memory");
    lua_error(L);
}

static void count_instructions(lua_State *L, lua_Debug *event) {
    (void)event;
    qn_lua_runtime *runtime = qn_lua_runtime_find(L);
    if (runtime->depth == 0) {
        return;
    }
    int period = lua_gethookcount(L);
    if (!qn_lua_is_over_limit(runtime)) {
        runtime->instructions += (uint64_t)period;
        if (qn_lua_is_over_limit(runtime)) {
            runtime->limit_passed_at = qn_lua_where(L);
        }
    }
    if (qn_lua_is_over_limit(runtime)) {
        stop(L, runtime);
        return;
    }
    if (period != HOOK_PERIOD) {
        lua_sethook(L, count_instructions, LUA_MASKCOUNT, HOOK_PERIOD);
    }
    qn_lua_collect_if_due(L, runtime);
}

void qn_lua_install_hook(const qn_lua_runtime *runtime, lua_State *thread, lua_State *from) {
    if (runtime->mod != NULL) {
        qn_mod_install_hook(thread);
    } else if (runtime->limits.instructions == 0 && runtime->limits.memory == 0) {
        lua_sethook(thread, lua_gethook(from), lua_gethookmask(from), lua_gethookcount(from));
    } else if (lua_gethook(thread) != count_instructions) {
        // Setting it anew each time would leave short callbacks uncounted.
        lua_sethook(thread, count_instructions, LUA_MASKCOUNT, HOOK_PERIOD);
    }
}
