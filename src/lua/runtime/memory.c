#include "lua/runtime/memory.h"

#include <limits.h>

enum {
    KIB = 1024,
    LEAST_GROWTH_FOR_STEP = 32 * KIB,
    LEAST_GROWTH_FOR_COLLECTION = 1024 * KIB,
};

// Lua's allocator must be told a block's old size, which a qn_allocator is not.
typedef union size_prefix {
    size_t size;
    max_align_t alignment;
} size_prefix;

static bool would_pass_limit(const qn_lua_runtime *runtime, size_t growth) {
    size_t limit = runtime->limits.memory;
    // The limit binds scripts, and not the host's own use of the state.
    if (limit == 0 || runtime->depth == 0) {
        return false;
    }
    return runtime->memory.bytes > limit || growth > limit - runtime->memory.bytes;
}

static void *allocate_within_limit(void *context, void *block, size_t old_size, size_t size) {
    qn_lua_runtime *runtime = context;
    qn_lua_memory *memory = &runtime->memory;
    // For a new block, Lua passes the object's type in place of a size.
    size_t had = block != NULL ? old_size : 0;
    if (size > had && would_pass_limit(runtime, size - had)) {
        memory->was_refused = true;
        return NULL;
    }
    void *resized = memory->allocate(memory->allocator, block, old_size, size);
    if (resized != NULL || size == 0) {
        // What was allocated before the counting began may be freed after.
        memory->bytes -= QN_MIN(had, memory->bytes);
        memory->bytes += size;
    }
    return resized;
}

void *qn_lua_resize(void *block, size_t size, void *context) {
    qn_lua_runtime *runtime = context;
    if (size > SIZE_MAX - sizeof(size_prefix)) {
        return NULL;
    }
    size_prefix *prefix = NULL;
    size_t had = 0;
    if (block != NULL) {
        prefix = (size_prefix *)block - 1;
        had = prefix->size;
    }
    size_t wanted = size > 0 ? size + sizeof *prefix : 0;
    void *allocator = NULL;
    lua_Alloc allocate = lua_getallocf(runtime->main, &allocator);
    prefix = allocate(allocator, prefix, had, wanted);
    if (prefix == NULL && size > 0) {
        return NULL;
    }
    runtime->memory.external.bytes += wanted - had;
    if (runtime->memory.allocate == NULL) {
        // Otherwise allocate_within_limit has counted it.
        runtime->memory.bytes += wanted - had;
    }
    if (prefix == NULL) {
        return NULL;
    }
    prefix->size = wanted;
    return prefix + 1;
}

static void collect_for_external(lua_State *L, qn_lua_external_memory *external) {
    // Growth is measured from the lowest point, so that what was freed hides none of it.
    if (external->bytes < external->least_since_collection) {
        external->least_since_collection = external->bytes;
    }
    if (external->bytes < external->least_since_step) {
        external->least_since_step = external->bytes;
    }
    size_t growth = external->bytes - external->least_since_step;
    if (growth < LEAST_GROWTH_FOR_STEP || lua_gc(L, LUA_GCISRUNNING) != 1) {
        return;
    }
    external->least_since_step = external->bytes;
    // Steps are enough in incremental mode. In generational mode they are minor collections, which
    // never free an object that has grown old, so a full one is needed now and then.
    size_t alive = external->least_since_collection + (size_t)lua_gc(L, LUA_GCCOUNT) * KIB;
    size_t total_growth = external->bytes - external->least_since_collection;
    if (total_growth > 2 * alive + LEAST_GROWTH_FOR_COLLECTION) {
        lua_gc(L, LUA_GCCOLLECT);
        external->least_since_collection = external->bytes;
    } else {
        lua_gc(L, LUA_GCSTEP, (int)QN_MIN(growth / KIB, (size_t)INT_MAX));
    }
}

static size_t halfway_to_limit(const qn_lua_runtime *runtime) {
    size_t bytes = runtime->memory.bytes;
    if (bytes >= runtime->limits.memory) {
        return SIZE_MAX;
    }
    return bytes + (runtime->limits.memory - bytes) / 2;
}

void qn_lua_collect_if_due(lua_State *L, qn_lua_runtime *runtime) {
    qn_lua_memory *memory = &runtime->memory;
    collect_for_external(L, &memory->external);
    if (runtime->limits.memory == 0) {
        return;
    }
    bool due = memory->bytes > memory->collect_at;
    if (due) {
        lua_gc(L, LUA_GCCOLLECT);
    }
    // Only a collection may raise the mark, or it would keep ahead of growing garbage.
    if (due || halfway_to_limit(runtime) < memory->collect_at) {
        memory->collect_at = halfway_to_limit(runtime);
    }
}

static int make_runtime(lua_State *L) {
    qn_lua_runtime_make(L);
    return 0;
}

qn_status qn_lua_set_limits(lua_State *L, const qn_lua_limits *limits) {
    if (!lua_checkstack(L, 2)) {
        return QN_ERROR_MEMORY;
    }
    lua_pushcfunction(L, make_runtime);
    if (lua_pcall(L, 0, 0, 0) != LUA_OK) {
        lua_pop(L, 1);
        return QN_ERROR_MEMORY;
    }
    qn_lua_runtime *runtime = qn_lua_runtime_find(L);
    qn_lua_memory *memory = &runtime->memory;
    runtime->limits = limits != NULL ? *limits : (qn_lua_limits){0};
    memory->collect_at = runtime->limits.memory / 2;
    if (runtime->limits.memory != 0 && memory->allocate == NULL) {
        memory->bytes += (size_t)lua_gc(L, LUA_GCCOUNT) * KIB + (size_t)lua_gc(L, LUA_GCCOUNTB);
        memory->allocate = lua_getallocf(L, &memory->allocator);
        lua_setallocf(L, allocate_within_limit, runtime);
    }
    return QN_OK;
}
