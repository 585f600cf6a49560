#include "lua/runtime/call.h"
#include "lua/runtime/memory.h"

#include <assert.h>
#include <string.h>

// It lies just before its memory. Blocks are allocated singly, and not from an arena, whose spare
// capacity would count against the script's limit.
typedef struct qn_lua_scratch_block {
    struct qn_lua_scratch_block *older;
    void *allocation; // null if it lies in the call's buffer
    void (*release)(qn_world *world, void *memory);
} qn_lua_scratch_block;

lua_State *qn_lua_running(const qn_lua_runtime *runtime) {
    return runtime->call != NULL ? runtime->call->L : runtime->main;
}

void qn_lua_check(qn_lua_call *call) {
    if (call->failures > 0) {
        qn_lua_raise(call->L, "%s", call->message);
    }
}

static char *align_up(char *address, size_t alignment) {
    return address + (alignment - (uintptr_t)address % alignment) % alignment;
}

void *qn_lua_scratch(qn_lua_call *call, size_t count, size_t size,
                     void (*release)(qn_world *world, void *memory)) {
    assert(!call->is_callback);
    const size_t overhead = sizeof(qn_lua_scratch_block) + QN_MAX_TYPE_ALIGN;
    if (size != 0 && count > (SIZE_MAX - overhead) / size) {
        qn_lua_raise(call->L, "out of memory");
    }
    size_t total = count * size + overhead;
    char *start = call->buffer + call->buffer_used;
    void *allocation = NULL;
    if (total <= sizeof call->buffer - call->buffer_used) {
        call->buffer_used += total;
    } else {
        allocation = qn_lua_resize(NULL, total, call->runtime);
        if (allocation == NULL) {
            qn_lua_raise(call->L, "out of memory");
        }
        start = allocation;
    }
    void *memory = align_up(start + sizeof(qn_lua_scratch_block), QN_MAX_TYPE_ALIGN);
    qn_lua_scratch_block *block = (qn_lua_scratch_block *)memory - 1;
    *block = (qn_lua_scratch_block){call->scratch, allocation, release};
    call->scratch = block;
    return memset(memory, 0, count * size);
}

void qn_lua_release_scratch(qn_lua_call *call, qn_world *world) {
    // A block may point into older ones, as values do to their items.
    while (call->scratch != NULL) {
        qn_lua_scratch_block *block = call->scratch;
        if (block->release != NULL && world != NULL) {
            block->release(world, block + 1);
        }
        call->scratch = block->older;
        if (block->allocation != NULL) {
            qn_lua_resize(block->allocation, 0, call->runtime);
        }
    }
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
