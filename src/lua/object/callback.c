#include "lua/object/callback.h"
#include "lua/runtime/invoke.h"

#include <stdio.h>
#include <string.h>

enum {
    STACK_NEEDED = 10
};

static int anchor_value(lua_State *L) {
    const qn_lua_callback *callback = lua_touserdata(L, 1);
    if (!qn_lua_push_anchor(L, callback->owner, QN_LUA_CALLBACKS)) {
        qn_lua_raise(L, QN_LUA_GARBAGE);
    }
    lua_insert(L, 1);
    lua_rawset(L, 1);
    return 0;
}

qn_lua_callback *qn_lua_callback_new(qn_lua_call *call, const char *name,
                                     qn_status (*remove)(qn_world *world, const char *name)) {
    lua_State *L = call->L;
    qn_lua_world *owner = call->owner;
    size_t room = name != NULL ? strlen(name) + 1 : QN_LUA_MADE_UP_NAME;
    qn_lua_callback *callback = qn_memory_resize(call->world, NULL, sizeof *callback + room);
    if (callback == NULL) {
        qn_lua_raise(L, "out of memory");
    }
    *callback = (qn_lua_callback){owner, call->world, owner->callbacks, &owner->callbacks, remove};
    if (name != NULL) {
        memcpy(callback->name, name, room);
    } else {
        (void)snprintf(callback->name, room, "%s%p", qn_lua_place_of(L).text, (void *)callback);
    }
    if (callback->next != NULL) {
        callback->next->place = &callback->next;
    }
    owner->callbacks = callback;

    lua_pushcfunction(L, anchor_value);
    lua_pushlightuserdata(L, callback);
    lua_rotate(L, -3, 2);
    if (lua_pcall(L, 2, 0, 0) != LUA_OK) {
        qn_lua_callback_release(callback);
        lua_error(L);
    }
    return callback;
}

static void silence(qn_lua_callback *callback) {
    *callback->place = callback->next;
    if (callback->next != NULL) {
        callback->next->place = callback->place;
    }
    callback->owner = NULL;
}

// Pushes the table of callbacks and this one's value, or else nothing.
static bool push_value(lua_State *L, const qn_lua_callback *callback) {
    if (!qn_lua_push_anchor(L, callback->owner, QN_LUA_CALLBACKS)) {
        return false;
    }
    bool found = lua_rawgetp(L, -1, callback) != LUA_TNIL;
    lua_pop(L, found ? 0 : 2);
    return found;
}

void qn_lua_callback_release(void *context) {
    qn_lua_callback *callback = context;
    if (callback->owner != NULL) {
        lua_State *L = qn_lua_running(callback->owner->runtime);
        if (lua_checkstack(L, STACK_NEEDED) && push_value(L, callback)) {
            lua_pushnil(L);
            lua_rawsetp(L, -3, callback);
            lua_pop(L, 2);
        }
        silence(callback);
    }
    qn_memory_resize(callback->world, callback, 0);
}

qn_status qn_lua_callback_run(const qn_lua_callback *callback, const qn_world *world,
                              lua_CFunction run, const void *data) {
    if (callback->owner == NULL) {
        return QN_OK;
    }
    qn_lua_world *owner = callback->owner;
    qn_lua_runtime *runtime = owner->runtime;
    lua_State *L = qn_lua_running(runtime);
    if (!lua_checkstack(L, STACK_NEEDED)) {
        return qn_fail(world, QN_ERROR_MEMORY, "not enough memory to call a script");
    }
    if (!push_value(L, callback)) {
        return QN_OK;
    }
    lua_pushcfunction(L, run);
    lua_replace(L, -3);
    lua_pushlightuserdata(L, (void *)data);
    // The world stays on the stack, lest it be collected while the host steps it.
    qn_lua_push_world(L, owner);
    lua_insert(L, -4);
    owner->callbacks_running++;
    int outcome = qn_lua_invoke(L, runtime, 2, 0);
    qn_status status = QN_OK;
    if (outcome != LUA_OK) {
        status = outcome == LUA_ERRMEM ? QN_ERROR_MEMORY : QN_ERROR_INVALID;
        lua_pushvalue(L, -1);
        qn_lua_spell_error(L, runtime);
        qn_lua_report(L, owner, world, status);
    }
    owner->callbacks_running--;
    lua_pop(L, 1);
    return status;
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

void qn_lua_callbacks_silence(qn_lua_world *owner) {
    while (owner->callbacks != NULL) {
        silence(owner->callbacks);
    }
}

void qn_lua_callbacks_remove(qn_lua_world *owner) {
    while (owner->callbacks != NULL) {
        qn_lua_callback *callback = owner->callbacks;
        silence(callback);
        if (callback->remove != NULL) {
            callback->remove(owner->world, callback->name);
        }
    }
}
