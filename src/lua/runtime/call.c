#include "lua/runtime/call.h"
#include "lua/query/loop.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct qn_lua_loan {
    struct qn_lua_loan *older;
    void *block; // to free, unless it lies in the call's own room
    void *memory;
    void (*release)(qn_world *world, void *memory);
} qn_lua_loan;

typedef struct entry {
    qn_lua_call *call;
    qn_lua_body *body;
    qn_lua_object *object; // or null
} entry;

static _Noreturn void raise_top(lua_State *L) {
    lua_error(L);
    abort(); // never reached, but Lua does not declare that
}

void qn_lua_raise(lua_State *L, const char *format, ...) {
    char message[2 * QN_MAX_ERROR_TEXT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    lua_pushstring(L, message);
    raise_top(L);
}

void qn_lua_check(qn_lua_call *call) {
    if (call->failures > 0) {
        qn_lua_raise(call->L, "%s", call->message);
    }
}

static char *align_up(char *address, size_t alignment) {
    return address + (alignment - (uintptr_t)address % alignment) % alignment;
}

void *qn_lua_borrow(qn_lua_call *call, size_t count, size_t size,
                    void (*release)(qn_world *world, void *memory)) {
    const size_t overhead = sizeof(qn_lua_loan) + QN_MAX_TYPE_ALIGN;
    if (size != 0 && count > (SIZE_MAX - overhead) / size) {
        qn_lua_raise(call->L, "out of memory");
    }
    size_t total = count * size + overhead;
    bool fits = total <= sizeof call->room - call->room_used;
    char *block = fits ? call->room + call->room_used : qn_lua_resize(NULL, total, call->runtime);
    if (block == NULL) {
        qn_lua_raise(call->L, "out of memory");
    }
    call->room_used += fits ? total : 0;
    void *memory = align_up(block + sizeof(qn_lua_loan), QN_MAX_TYPE_ALIGN);
    qn_lua_loan *loan = (qn_lua_loan *)memory - 1;
    *loan = (qn_lua_loan){call->loans, fits ? NULL : block, memory, release};
    call->loans = loan;
    return memset(memory, 0, count * size);
}

void qn_lua_hold(qn_lua_call *call) {
    if (!call->held) {
        call->held = true;
        qn_defer_begin(call->world);
    }
}

// No script runs between one call and the next within it, unless a callback is marked there.
bool qn_lua_is_interrupting(const qn_lua_call *call) {
    for (; call->outer != NULL; call = call->outer) {
        if (!call->is_callback && !call->outer->is_callback) {
            return true;
        }
    }
    return false;
}

void qn_lua_need_turn(qn_lua_call *call) {
    if (qn_lua_is_interrupting(call)) {
        qn_lua_raise(call->L, "a finaliser cannot call '%s'", call->name);
    }
}

static void note_failure(const qn_error *error, void *context) {
    qn_lua_call *call = context;
    if (call->failures++ == 0) {
        call->first_is_kept = false;
        memcpy(call->message, error->message, strlen(error->message) + 1);
    }
}

// Takes a call and a value.
static int keep_error(lua_State *L) {
    qn_lua_push_store(L, QN_LUA_ERRORS);
    lua_insert(L, 1);
    lua_rawset(L, 1);
    return 0;
}

void qn_lua_report(lua_State *L, const qn_lua_world *owner, const qn_world *world,
                   qn_status status) {
    qn_lua_call *call = owner->runtime->call;
    while (call != NULL && call->owner != owner) {
        call = call->outer;
    }
    bool had_none = call != NULL && call->failures == 0;
    qn_fail(world, status, "%s", lua_tostring(L, -1));
    lua_pop(L, 1);
    if (!had_none || call->failures == 0 || lua_type(L, -1) == LUA_TSTRING) {
        lua_pop(L, 1);
        return;
    }
    lua_pushcfunction(L, keep_error);
    lua_pushlightuserdata(L, call);
    lua_rotate(L, -3, 2);
    if (lua_pcall(L, 2, 0, 0) != LUA_OK) {
        // Without memory for the value, its message must do.
        lua_pop(L, 1);
        return;
    }
    call->kept_error = true;
    call->first_is_kept = true;
}

// Pushes the error that qn_lua_report kept, and lets go of it.
static void take_error(lua_State *L, const qn_lua_call *call) {
    qn_lua_push_store(L, QN_LUA_ERRORS);
    lua_rawgetp(L, -1, call);
    lua_pushnil(L);
    lua_rawsetp(L, -3, call);
    lua_remove(L, -2);
}

void qn_lua_charge(qn_lua_call *call, qn_lua_object *object) {
    if (call->owner != NULL && call->owner->attached) {
        call->charged = object;
        call->requested_before = qn_memory_requested(call->world);
    }
}

static void give_back(qn_lua_call *call, qn_world *world) {
    while (call->loans != NULL) {
        qn_lua_loan loan = *call->loans;
        if (loan.release != NULL && world != NULL) {
            loan.release(world, loan.memory);
        }
        if (loan.block != NULL) {
            qn_lua_resize(loan.block, 0, call->runtime);
        }
        call->loans = loan.older;
    }
    if (call->held && world != NULL) {
        call->held = false;
        qn_defer_end(world);
    }
}

static int run_body(lua_State *L) {
    const entry *to = lua_touserdata(L, -1);
    qn_lua_call *call = to->call;
    lua_pop(L, 1);
    qn_lua_keep_room(L, call->runtime);
    if (call->owner != NULL && call->runtime->coroutine_loops > 0) {
        qn_lua_end_failed_loops(call);
    }
    if (call->owner != NULL && call->owner->world == NULL) {
        qn_lua_raise(L, "the world is closed");
    }
    if (to->object != NULL) {
        qn_lua_charge(call, to->object);
    }
    int count = to->body(L, call);
    if (call->charged != NULL && call->charged->owner->world != NULL) {
        qn_lua_weigh(call->charged, qn_memory_requested(call->world) - call->requested_before);
    }
    return count;
}

static _Noreturn void raise_failure(lua_State *L, const qn_lua_call *call, int status) {
    if (status == LUA_OK) {
        lua_settop(L, 0);
        lua_pushstring(L, call->message);
        if (call->failures > 1) {
            lua_pushfstring(L, "\n(and %I more)", (lua_Integer)call->failures - 1);
            lua_concat(L, 2);
        }
    }
    if (status != LUA_ERRMEM && !call->placed && lua_type(L, -1) == LUA_TSTRING) {
        lua_pushstring(L, qn_lua_place_of(L).text);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    raise_top(L);
}

static int enter(lua_State *L, qn_lua_world *owner, void *handle, const char *name, entry to) {
    qn_lua_runtime *runtime = owner != NULL ? owner->runtime : qn_lua_runtime_find(L);
    qn_lua_call call;
    memset(&call, 0, offsetof(qn_lua_call, message));
    call.world = owner != NULL ? owner->world : NULL;
    call.handle = handle;
    call.name = name;
    call.owner = owner;
    call.runtime = runtime;
    call.L = L;
    call.outer = runtime->call;
    call.loans = NULL;
    call.room_used = 0;

    // A copy of the first value stays below, as observers may yet run after the body.
    int count = lua_gettop(L);
    if (count > 0) {
        lua_pushvalue(L, 1);
    } else {
        lua_pushnil(L);
    }
    lua_pushcfunction(L, run_body);
    lua_rotate(L, 1, 2);
    to.call = &call;
    lua_pushlightuserdata(L, &to);

    qn_error_handler before = {0};
    if (call.world != NULL) {
        before = qn_world_set_error_handler(call.world, (qn_error_handler){note_failure, &call});
        qn_lua_bury(owner);
    }
    runtime->call = &call;
    int status = lua_pcall(L, count + 1, LUA_MULTRET, 0);
    // An error of the body's own comes before those of what it queued.
    bool raised_own = status != LUA_OK && (call.failures == 0 || !call.first_is_kept);
    give_back(&call, owner != NULL ? owner->world : NULL);
    runtime->call = call.outer;
    if (owner != NULL && owner->world != NULL) {
        qn_lua_bury(owner);
        qn_world_set_error_handler(owner->world, before);
    }
    if (call.kept_error) {
        luaL_checkstack(L, 3, NULL);
        take_error(L, &call);
        if (!raised_own && call.failures > 0 && call.first_is_kept) {
            raise_top(L);
        }
        lua_pop(L, 1);
    }
    if (status != LUA_OK || call.failures > 0) {
        raise_failure(L, &call, status);
    }
    return lua_gettop(L) - 1;
}

int qn_lua_enter(lua_State *L, qn_lua_world *owner, void *handle, const char *name,
                 qn_lua_body *body) {
    return enter(L, owner, handle, name, (entry){.body = body});
}

int qn_lua_enter_object(lua_State *L, qn_lua_object *object, const char *name, qn_lua_body *body) {
    return enter(L, object->owner, object->handle, name, (entry){.body = body, .object = object});
}
