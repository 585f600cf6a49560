// An error cannot be raised through the library, so a callback's error crosses it as a failure that
// is reported to the world. The call that is waiting on the other side raises it again. A report
// carries only text, so any other value waits in QN_LUA_ERRORS meanwhile.
#include "lua/call/enter.h"
#include "lua/lifetime/loops.h"
#include "lua/mod/footprint.h"
#include "lua/runtime/memory.h"
#include "lua/runtime/stack.h"

#include <string.h>

typedef struct protected_call {
    qn_lua_call *call;
    qn_lua_body *body;
    qn_lua_object *object; // or null
} protected_call;

static void note_failure(const qn_error *error, void *context) {
    qn_lua_call *call = context;
    if (call->failures++ == 0) {
        call->first_is_kept = false;
        memcpy(call->message, error->message, strlen(error->message) + 1);
    }
}

// Takes a call and a value.
static int keep_error(lua_State *L) {
    qn_lua_push_table(L, QN_LUA_ERRORS);
    lua_insert(L, 1);
    lua_rawset(L, 1);
    return 0;
}

void qn_lua_report(lua_State *L, const qn_lua_world *wrapper, const qn_world *world,
                   qn_status status) {
    assert(lua_type(L, -1) == LUA_TSTRING);
    QN_LUA_NOTE_TOP(L);
    // There is none if it was the host that called the library.
    qn_lua_call *call = wrapper->runtime->call;
    while (call != NULL && call->wrapper != wrapper) {
        call = call->outer;
    }
    bool had_no_failure = call != NULL && call->failures == 0;
    qn_fail(world, status, "%s", lua_tostring(L, -1));
    lua_pop(L, 1);

    // A call raises only its first failure. This one may not have reached it at all, if another
    // error handler has been set since the call began.
    bool is_first = had_no_failure && call->failures > 0;
    if (!is_first || lua_type(L, -1) == LUA_TSTRING) {
        lua_pop(L, 1);
        return;
    }
    lua_pushcfunction(L, keep_error);
    lua_pushlightuserdata(L, call);
    lua_rotate(L, -3, 2);
    if (lua_pcall(L, 2, 0, 0) == LUA_OK) {
        call->kept_error = true;
        call->first_is_kept = true;
    } else {
        // Without memory for the value, its message must do.
        lua_pop(L, 1);
    }
    QN_LUA_ASSERT_PUSHED(L, -2);
}

// Pushes the error that qn_lua_report kept, and lets go of it.
static void take_error(lua_State *L, const qn_lua_call *call) {
    qn_lua_push_table(L, QN_LUA_ERRORS);
    lua_rawgetp(L, -1, call);
    lua_pushnil(L);
    lua_rawsetp(L, -3, call);
    lua_remove(L, -2);
}

static int run_body(lua_State *L) {
    const protected_call *job = lua_touserdata(L, -1);
    qn_lua_call *call = job->call;
    lua_pop(L, 1);
    qn_lua_collect_if_due(L, call->runtime);
    if (call->wrapper != NULL && call->runtime->coroutine_loops > 0) {
        qn_lua_end_failed_loops(call);
    }
    // Both of those may run scripts, so this is checked after them.
    if (call->wrapper != NULL && call->wrapper->world == NULL) {
        qn_lua_raise(L, "the world is closed");
    }
    if (call->runtime->mod != NULL && call->wrapper != NULL) {
        qn_mod_check_footprint(call);
    }
    if (job->object != NULL) {
        qn_lua_attribute_memory(call, job->object);
    }
    int count = job->body(L, call);
    assert(count >= 0 && count <= lua_gettop(L));
    if (call->charged != NULL) {
        qn_lua_count_attributed_memory(call);
    }
    return count;
}

// Raises the body's error, which is on top, or else the first that the library reported.
static _Noreturn void raise_failure(lua_State *L, const qn_lua_call *call, int status) {
    if (status == LUA_OK) {
        assert(call->failures > 0);
        lua_settop(L, 0);
        lua_pushstring(L, call->message);
        if (call->failures > 1) {
            lua_pushfstring(L, "\n(and %I more)", (lua_Integer)call->failures - 1);
            lua_concat(L, 2);
        }
    }
    // Lua knows a lack of memory by its exact text, so that gets no location.
    if (status != LUA_ERRMEM && !call->has_location && lua_type(L, -1) == LUA_TSTRING) {
        lua_pushstring(L, qn_lua_where(L).text);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    qn_lua_raise_top(L);
}

// Null for a function of the module, and once the world is closed, as a call may do to it.
QN_INLINE qn_world *world_of(const qn_lua_world *wrapper) {
    return wrapper != NULL ? wrapper->world : NULL;
}

QN_INLINE void prepare(qn_lua_call *call, lua_State *L, qn_lua_world *wrapper, const char *name) {
    qn_lua_runtime *runtime = wrapper != NULL ? wrapper->runtime : qn_lua_runtime_find(L);
    // Its two buffers are most of it, and would take longer to clear than a short call does.
    call->world = world_of(wrapper);
    call->handle = NULL;
    call->name = name;
    call->wrapper = wrapper;
    call->runtime = runtime;
    call->L = L;
    call->outer = runtime->call;
    call->is_callback = false;
    call->defers_changes = false;
    call->has_location = false;
    call->kept_error = false;
    call->first_is_kept = false;
    call->charged = NULL;
    call->failures = 0;
    runtime->marked_view = NULL;
}

QN_INLINE void hear_failures(qn_lua_call *call) {
    call->outer_handler =
        qn_world_set_error_handler(call->world, (qn_error_handler){note_failure, call});
}

// Takes the call out of the runtime and the world, after which errors may be raised again.
QN_INLINE void leave(const qn_lua_call *call) {
    qn_lua_world *wrapper = call->wrapper;
    assert(call->runtime->call == call);
    call->runtime->call = call->outer;
    call->runtime->marked_view = NULL;
    if (world_of(wrapper) != NULL) {
        if (wrapper->any_orphans) {
            qn_lua_destroy_orphans(wrapper);
        }
        qn_world_set_error_handler(wrapper->world, call->outer_handler);
    }
}

QN_INLINE void raise_if_failed(const qn_lua_call *call, int status, bool raised_own) {
    lua_State *L = call->L;
    if (call->kept_error) {
        // It is taken even if it is not raised, or the table would keep it for ever.
        luaL_checkstack(L, 3, NULL);
        take_error(L, call);
        if (!raised_own && call->failures > 0 && call->first_is_kept) {
            qn_lua_raise_top(L);
        }
        lua_pop(L, 1);
    }
    if (status != LUA_OK || call->failures > 0) {
        raise_failure(L, call, status);
    }
}

void qn_lua_begin_call(qn_lua_call *call, lua_State *L, qn_lua_world *wrapper, const char *name) {
    assert(wrapper->world != NULL);
    prepare(call, L, wrapper, name);
    hear_failures(call);
    call->runtime->call = call;
}

void qn_lua_end_call(qn_lua_call *call) {
    assert(!call->defers_changes);
    leave(call);
    raise_if_failed(call, LUA_OK, false);
}

static int enter(lua_State *L, qn_lua_world *wrapper, void *handle, const char *name,
                 protected_call job) {
    qn_lua_call call;
    prepare(&call, L, wrapper, name);
    call.handle = handle;
    call.scratch = (qn_arena){.next = call.buffer, .end = call.buffer + sizeof call.buffer};
    call.cleanups = NULL;

    // A copy of the first value stays below, as observers may yet run after the body. The stack
    // becomes: that copy, run_body, the arguments, the job.
    int count = lua_gettop(L);
    if (count > 0) {
        lua_pushvalue(L, 1);
    } else {
        lua_pushnil(L);
    }
    lua_pushcfunction(L, run_body);
    lua_rotate(L, 1, 2);
    job.call = &call;
    lua_pushlightuserdata(L, &job);

    // The runtime and the world now come to point into this frame, so no error may be raised
    // outside the lua_pcall until both have been put back.
    if (world_of(wrapper) != NULL) {
        hear_failures(&call);
        if (wrapper->any_orphans) {
            qn_lua_destroy_orphans(wrapper);
        }
    }
    call.runtime->call = &call;
    int status = lua_pcall(L, count + 1, LUA_MULTRET, 0);
    // An error of the body's own comes before those of what it queued.
    bool raised_own = status != LUA_OK && (call.failures == 0 || !call.first_is_kept);
    qn_world *world = world_of(wrapper);
    if (call.cleanups != NULL || call.scratch.first != NULL) {
        qn_lua_release_scratch(&call, world);
    }
    if (call.defers_changes && world != NULL) {
        // Cleared first, so that the observers of those changes do not take it for a batch.
        call.defers_changes = false;
        qn_defer_end(world);
    }
    leave(&call);
    raise_if_failed(&call, status, raised_own);
    return lua_gettop(L) - 1;
}

int qn_lua_enter(lua_State *L, qn_lua_world *wrapper, void *handle, const char *name,
                 qn_lua_body *body) {
    return enter(L, wrapper, handle, name, (protected_call){.body = body});
}

int qn_lua_enter_object(lua_State *L, qn_lua_object *object, const char *name, qn_lua_body *body) {
    return enter(L, object->wrapper, object->handle, name,
                 (protected_call){.body = body, .object = object});
}
