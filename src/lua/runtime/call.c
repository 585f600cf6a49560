#include "lua/runtime/call.h"
#include "lua/runtime/memory.h"

#include <assert.h>
#include <string.h>

// What to do with a piece of scratch memory when the call ends.
typedef struct qn_lua_cleanup {
    struct qn_lua_cleanup *older;
    void (*release)(qn_world *world, void *memory);
    void *memory;
} qn_lua_cleanup;

lua_State *qn_lua_running(const qn_lua_runtime *runtime) {
    return runtime->call != NULL ? runtime->call->L : runtime->main;
}

void qn_lua_check(qn_lua_call *call) {
    if (call->failures > 0) {
        qn_lua_raise(call->L, "%s", call->message);
    }
}

// Not the world's heap: a call may have no world, or close it, and this counts against the limit.
static qn_heap scratch_heap(const qn_lua_call *call) {
    return (qn_heap){.allocator = {qn_lua_resize, call->runtime}};
}

static void *take_scratch(qn_lua_call *call, size_t size, size_t align) {
    qn_heap heap = scratch_heap(call);
    void *memory = qn_arena_take(&heap, &call->scratch, size, align);
    if (memory == NULL) {
        qn_lua_raise(call->L, "out of memory");
    }
    return memory;
}

void *qn_lua_scratch(qn_lua_call *call, size_t count, size_t size,
                     void (*release)(qn_world *world, void *memory)) {
    assert(!call->is_callback);
    if (size != 0 && count > SIZE_MAX / size) {
        qn_lua_raise(call->L, "out of memory");
    }
    void *memory = take_scratch(call, count * size, QN_MAX_TYPE_ALIGN);
    if (release != NULL) {
        qn_lua_cleanup *cleanup = take_scratch(call, sizeof *cleanup, _Alignof(qn_lua_cleanup));
        *cleanup = (qn_lua_cleanup){call->cleanups, release, memory};
        call->cleanups = cleanup;
    }
    return memset(memory, 0, count * size);
}

void qn_lua_release_scratch(qn_lua_call *call, qn_world *world) {
    if (world != NULL) {
        for (qn_lua_cleanup *cleanup = call->cleanups; cleanup != NULL; cleanup = cleanup->older) {
            cleanup->release(world, cleanup->memory);
        }
    }
    qn_heap heap = scratch_heap(call);
    qn_arena_free(&heap, &call->scratch);
}

void qn_lua_defer_changes(qn_lua_call *call) {
    if (!call->defers_changes) {
        call->defers_changes = true;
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

void qn_lua_forbid_in_finaliser(qn_lua_call *call) {
    if (qn_lua_is_interrupting(call)) {
        qn_lua_raise(call->L, "a finaliser cannot call '%s'", call->name);
    }
}
