#include "lua/lifetime/handles.h"
#include "lua/lifetime/loops.h"
#include "lua/runtime/memory.h"
#include "sdk/core.h"

#include <assert.h>

// It lies outside its object, which it may outlive.
typedef struct qn_lua_owned_handle {
    struct qn_lua_owned_handle *older;
    qn_lua_object *object; // until it is closed or collected
    void *orphan;          // the handle, from then on
    void (*destroy)(void *handle);
    bool is_query;
} qn_lua_owned_handle;

void qn_lua_own_handle(qn_lua_call *call, qn_lua_object *object, void (*destroy)(void *handle),
                       bool is_query) {
    assert(object->owned == NULL && destroy != NULL);
    qn_lua_owned_handle *owned = qn_lua_resize(NULL, sizeof *owned, call->runtime);
    if (owned == NULL) {
        qn_lua_raise(call->L, "out of memory");
    }
    *owned = (qn_lua_owned_handle){.older = call->wrapper->handles,
                                   .object = object,
                                   .destroy = destroy,
                                   .is_query = is_query};
    call->wrapper->handles = owned;
    object->owned = owned;
    qn_lua_attribute_memory(call, object);
}

void qn_lua_orphan_handle(qn_lua_object *object) {
    qn_lua_owned_handle *owned = object->owned;
    if (owned == NULL) {
        return;
    }
    assert(owned->object == object);
    owned->orphan = object->handle;
    owned->object = NULL;
    object->owned = NULL;
    object->handle = NULL;

    qn_lua_world *wrapper = object->wrapper;
    wrapper->any_orphans = true;
    wrapper->any_orphan_queries |= owned->is_query;
    wrapper->runtime->memory.external.bytes -= object->external_bytes;
}

void qn_lua_count_attributed_memory(const qn_lua_call *call) {
    qn_lua_object *object = call->charged;
    // The call may have closed either.
    if (object->wrapper->world == NULL || object->owned == NULL) {
        return;
    }
    // Only requests can be seen and not frees, so a sum over its calls would grow without end.
    uint64_t bytes = qn_memory_requested(call->world) - call->requested_before;
    if (bytes > object->external_bytes) {
        call->runtime->memory.external.bytes += (size_t)bytes - object->external_bytes;
        object->external_bytes = (size_t)bytes;
    }
}

// A queued change may refer to a handle, as a spawn does to its prefab, but never to a query. So a
// loop that makes a query for each row need not keep them all.
static bool must_outlast_queue(const qn_lua_world *wrapper, const qn_lua_owned_handle *owned) {
    return !owned->is_query || qn_lua_is_looping(wrapper->runtime, owned->orphan);
}

// Newest first, since a handle may depend on an older one.
static void sweep(qn_lua_world *wrapper, bool queuing) {
    // These are cleared first, so that an orphan which appears meanwhile sets them again.
    wrapper->any_orphan_queries = false;
    if (!queuing) {
        wrapper->any_orphans = false;
    }
    qn_lua_owned_handle **link = &wrapper->handles;
    while (*link != NULL) {
        qn_lua_owned_handle *owned = *link;
        if (owned->object != NULL || (queuing && must_outlast_queue(wrapper, owned))) {
            link = &owned->older;
            continue;
        }
        *link = owned->older;
        // It is null if making the handle failed.
        if (owned->orphan != NULL) {
            owned->destroy(owned->orphan);
        }
        qn_lua_resize(owned, 0, wrapper->runtime);
    }
}

// An object's method may set off a script that closes it, or closes another that it depends on, as
// a transport does on its client. A finaliser may do the same in the midst of any call.
static bool may_be_in_use(const qn_lua_world *wrapper) {
    const qn_lua_call *call = wrapper->runtime->call;
    if (call != NULL && (!call->is_callback || qn_lua_is_interrupting(call))) {
        return true;
    }
    for (; call != NULL; call = call->outer) {
        if (call->wrapper == wrapper && call->handle != NULL) {
            return true;
        }
    }
    return wrapper->destroying_orphans;
}

void qn_lua_destroy_orphans(qn_lua_world *wrapper) {
    assert(wrapper->world != NULL);
    if (!wrapper->any_orphans || may_be_in_use(wrapper)) {
        return;
    }
    bool queuing = qn_is_deferred(wrapper->world);
    if (queuing && !wrapper->any_orphan_queries) {
        return;
    }
    // Destroying a handle may run observers, which must not disturb the list meanwhile.
    wrapper->destroying_orphans = true;
    sweep(wrapper, queuing);
    wrapper->destroying_orphans = false;
}

void qn_lua_destroy_handles(qn_lua_world *wrapper) {
    for (qn_lua_owned_handle *owned = wrapper->handles; owned != NULL; owned = owned->older) {
        if (owned->object != NULL) {
            qn_lua_orphan_handle(owned->object);
        }
    }
    sweep(wrapper, false);
}
