#include "lua/call/callback.h"
#include "lua/call/enter.h"
#include "lua/call/invoke.h"
#include "lua/mod/budget.h"
#include "lua/mod/turn.h"
#include "lua/runtime/stack.h"

#include <stdio.h>
#include <string.h>

enum {
    STACK_NEEDED = 10
};

static int anchor_value(lua_State *L) {
    const qn_lua_callback *callback = lua_touserdata(L, 1);
    if (!qn_lua_push_anchor(L, callback->wrapper, QN_LUA_CALLBACKS)) {
        qn_lua_raise(L, QN_LUA_GARBAGE);
    }
    lua_insert(L, 1);
    lua_rawset(L, 1);
    return 0;
}

qn_lua_callback *qn_lua_callback_new(qn_lua_call *call, const char *name,
                                     qn_status (*remove)(qn_world *world, const char *name)) {
    lua_State *L = call->L;
    qn_lua_world *wrapper = call->wrapper;
    size_t name_size = name != NULL ? strlen(name) + 1 : QN_LUA_MAX_GENERATED_NAME;
    qn_lua_callback *callback = qn_memory_resize(call->world, NULL, sizeof *callback + name_size);
    if (callback == NULL) {
        qn_lua_raise(L, "out of memory");
    }
    *callback =
        (qn_lua_callback){wrapper, call->world, wrapper->callbacks, &wrapper->callbacks, remove};
    if (name != NULL) {
        memcpy(callback->name, name, name_size);
    } else {
        (void)snprintf(callback->name, name_size, "%s%p", qn_lua_where(L).text, (void *)callback);
    }
    if (callback->next != NULL) {
        callback->next->link_to_it = &callback->next;
    }
    wrapper->callbacks = callback;

    // Anchoring may raise an error, which would leak the callback if it were not caught.
    lua_pushcfunction(L, anchor_value);
    lua_pushlightuserdata(L, callback);
    lua_rotate(L, -3, 2);
    if (lua_pcall(L, 2, 0, 0) != LUA_OK) {
        qn_lua_callback_release(callback);
        lua_error(L);
    }
    return callback;
}

static void disable(qn_lua_callback *callback) {
    assert(callback->wrapper != NULL && *callback->link_to_it == callback);
    *callback->link_to_it = callback->next;
    if (callback->next != NULL) {
        callback->next->link_to_it = callback->link_to_it;
    }
    callback->wrapper = NULL;
}

// Pushes the table of callbacks and this one's value, or else nothing.
static bool push_value(lua_State *L, const qn_lua_callback *callback) {
    if (!qn_lua_push_anchor(L, callback->wrapper, QN_LUA_CALLBACKS)) {
        return false;
    }
    if (lua_rawgetp(L, -1, callback) == LUA_TNIL) {
        lua_pop(L, 2);
        return false;
    }
    return true;
}

void qn_lua_callback_release(void *context) {
    qn_lua_callback *callback = context;
    if (callback->wrapper != NULL) {
        lua_State *L = qn_lua_running(callback->wrapper->runtime);
        if (lua_checkstack(L, STACK_NEEDED) && push_value(L, callback)) {
            lua_pushnil(L);
            lua_rawsetp(L, -3, callback);
            lua_pop(L, 2);
        }
        disable(callback);
    }
    qn_memory_resize(callback->world, callback, 0);
}

static qn_status run_callback(const qn_lua_callback *callback, const qn_world *world,
                              lua_CFunction run, const void *data) {
    qn_lua_world *wrapper = callback->wrapper;
    qn_lua_runtime *runtime = wrapper->runtime;
    lua_State *L = qn_lua_running(runtime);
    if (!lua_checkstack(L, STACK_NEEDED)) {
        return qn_fail(world, QN_ERROR_MEMORY, "not enough memory to call a script");
    }
    QN_LUA_NOTE_TOP(L);
    if (!push_value(L, callback)) {
        // The world is garbage, and waits for its finaliser.
        return QN_OK;
    }
    // Nothing here allocates, since an error would be raised through the library.
    lua_pushcfunction(L, run);
    lua_replace(L, -3);
    lua_pushlightuserdata(L, (void *)data);
    // The world stays on the stack, lest it be collected while the host steps it.
    qn_lua_push_world(L, wrapper);
    lua_insert(L, -4);
    wrapper->callbacks_running++;
    int outcome = qn_lua_invoke(L, runtime, 2, 0);
    qn_status status = QN_OK;
    if (outcome != LUA_OK) {
        status = outcome == LUA_ERRMEM ? QN_ERROR_MEMORY : QN_ERROR_INVALID;
        lua_pushvalue(L, -1);
        qn_lua_stringify_error(L, runtime);
        if (runtime->mod != NULL) {
            qn_mod_fail(runtime->mod, status, "%s", lua_tostring(L, -1));
            lua_pop(L, 2);
        } else {
            qn_lua_report(L, wrapper, world, status);
        }
    }
    wrapper->callbacks_running--;
    lua_pop(L, 1);
    QN_LUA_ASSERT_PUSHED(L, 0);
    return status;
}

qn_status qn_lua_callback_run(const qn_lua_callback *callback, const qn_world *world,
                              lua_CFunction run, const void *data) {
    if (callback->wrapper == NULL) {
        return QN_OK;
    }
    qn_mod *mod = callback->wrapper->runtime->mod;
    if (mod == NULL) {
        return run_callback(callback, world, run, data);
    }
    qn_mod_turn turn;
    qn_mod_begin_turn(&turn, mod);
    if (!mod->has_failed) {
        // Not through a system's world, since that would fail the step.
        run_callback(callback, mod->world, run, data);
    }
    qn_mod_end_turn(&turn);
    return QN_OK;
}

static int call_deferred(lua_State *L) {
    lua_pop(L, 1);
    lua_call(L, 0, 0);
    return 0;
}

static qn_status run_deferred(qn_world *world, void *callback) {
    qn_status status = qn_lua_callback_run(callback, world, call_deferred, NULL);
    qn_lua_callback_release(callback);
    return status;
}

static void drop_deferred(const qn_world *world, void *callback) {
    (void)world;
    qn_lua_callback_release(callback);
}

void qn_lua_defer(qn_lua_call *call) {
    if (!qn_is_deferred(call->world)) {
        qn_lua_call_back(call, 0, 0);
        return;
    }
    qn_lua_callback *callback = qn_lua_callback_new(call, "", NULL);
    if (qn_defer(call->world, run_deferred, drop_deferred, callback) != QN_OK) {
        qn_lua_callback_release(callback);
    }
}

void qn_lua_callbacks_disable(qn_lua_world *wrapper) {
    while (wrapper->callbacks != NULL) {
        disable(wrapper->callbacks);
    }
}

void qn_lua_callbacks_remove(qn_lua_world *wrapper) {
    while (wrapper->callbacks != NULL) {
        qn_lua_callback *callback = wrapper->callbacks;
        disable(callback);
        if (callback->remove != NULL) {
            callback->remove(wrapper->world, callback->name);
        }
    }
}
