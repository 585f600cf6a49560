#include "lua/runtime/runtime.h"

#include <limits.h>
#include <stdio.h>

enum {
    KIB = 1024,
    LEAST_WEIGHT_TO_TELL = 32 * KIB,
    LEAST_WEIGHT_TO_COLLECT = 1024 * KIB,
};

typedef union block_header {
    size_t size;
    max_align_t alignment;
} block_header;

// Only its address matters, as the key in the registry.
static const char runtime_key = 0;

qn_lua_runtime *qn_lua_runtime_find(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &runtime_key);
    qn_lua_runtime *runtime = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return runtime;
}

void qn_lua_push_store(lua_State *L, qn_lua_store store) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &runtime_key);
    lua_getiuservalue(L, -1, (int)store);
    lua_remove(L, -2);
}

static void *allocate_within_limit(void *context, void *block, size_t old_size, size_t size) {
    qn_lua_runtime *runtime = context;
    size_t had = block != NULL ? old_size : 0;
    size_t limit = runtime->limits.memory;
    if (size > had && limit != 0 && runtime->depth > 0 &&
        (runtime->bytes > limit || size - had > limit - runtime->bytes)) {
        runtime->refused = true;
        return NULL;
    }
    void *resized = runtime->allocate(runtime->allocator, block, old_size, size);
    if (resized != NULL || size == 0) {
        // What was allocated before the counting began may be freed after.
        runtime->bytes = (had < runtime->bytes ? runtime->bytes - had : 0) + size;
    }
    return resized;
}

void *qn_lua_resize(void *block, size_t size, void *context) {
    qn_lua_runtime *runtime = context;
    block_header *header = block != NULL ? (block_header *)block - 1 : NULL;
    if (size > SIZE_MAX - sizeof *header) {
        return NULL;
    }
    size_t had = header != NULL ? header->size : 0;
    size_t wanted = size > 0 ? size + sizeof *header : 0;
    void *allocator = NULL;
    lua_Alloc allocate = lua_getallocf(runtime->main, &allocator);
    header = allocate(allocator, header, had, wanted);
    if (header != NULL || size == 0) {
        runtime->weight += wanted - had;
        runtime->bytes += runtime->allocate == NULL ? wanted - had : 0;
    }
    if (header == NULL) {
        return NULL;
    }
    header->size = wanted;
    return header + 1;
}

// The runtime is freed before the state's last blocks are, so it gives the allocator back.
static int finalise(lua_State *L) {
    qn_lua_runtime *runtime = lua_touserdata(L, 1);
    if (runtime->allocate != NULL) {
        lua_setallocf(L, runtime->allocate, runtime->allocator);
        runtime->allocate = NULL;
    }
    return 0;
}

qn_lua_runtime *qn_lua_runtime_make(lua_State *L) {
    qn_lua_runtime *runtime = qn_lua_runtime_find(L);
    if (runtime != NULL) {
        return runtime;
    }
    luaL_checkversion(L);
    runtime = lua_newuserdatauv(L, sizeof *runtime, QN_LUA_LOOPS);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    *runtime = (qn_lua_runtime){.main = lua_tothread(L, -1)};
    lua_pop(L, 1);
    for (int store = QN_LUA_WORLDS; store <= QN_LUA_LOOPS; store++) {
        lua_newtable(L);
        if (store == QN_LUA_WORLDS || store == QN_LUA_COROUTINES) {
            lua_createtable(L, 0, 1);
            lua_pushliteral(L, "v");
            lua_setfield(L, -2, "__mode");
            lua_setmetatable(L, -2);
        }
        lua_setiuservalue(L, -2, store);
    }
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, finalise);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &runtime_key);
    return runtime;
}

static size_t halfway_to_limit(const qn_lua_runtime *runtime) {
    size_t limit = runtime->limits.memory;
    return runtime->bytes < limit ? runtime->bytes + (limit - runtime->bytes) / 2 : SIZE_MAX;
}

static void collect_for_weight(lua_State *L, qn_lua_runtime *runtime) {
    if (runtime->weight < runtime->weight_alive) {
        runtime->weight_alive = runtime->weight;
    }
    if (runtime->weight < runtime->weight_told) {
        runtime->weight_told = runtime->weight;
    }
    size_t untold = runtime->weight - runtime->weight_told;
    if (untold < LEAST_WEIGHT_TO_TELL || lua_gc(L, LUA_GCISRUNNING) != 1) {
        return;
    }
    runtime->weight_told = runtime->weight;
    // Steps are enough in incremental mode. In generational mode they are minor collections, which
    // never free an object that has grown old, so a full one is needed now and then.
    size_t alive = runtime->weight_alive + (size_t)lua_gc(L, LUA_GCCOUNT) * KIB;
    if (runtime->weight - runtime->weight_alive > 2 * alive + LEAST_WEIGHT_TO_COLLECT) {
        lua_gc(L, LUA_GCCOLLECT);
        runtime->weight_alive = runtime->weight;
    } else {
        lua_gc(L, LUA_GCSTEP, untold / KIB < INT_MAX ? (int)(untold / KIB) : INT_MAX);
    }
}

void qn_lua_keep_room(lua_State *L, qn_lua_runtime *runtime) {
    collect_for_weight(L, runtime);
    if (runtime->limits.memory == 0) {
        return;
    }
    bool due = runtime->bytes > runtime->collect_at;
    if (due) {
        lua_gc(L, LUA_GCCOLLECT);
    }
    if (due || halfway_to_limit(runtime) < runtime->collect_at) {
        runtime->collect_at = halfway_to_limit(runtime);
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
    runtime->limits = limits != NULL ? *limits : (qn_lua_limits){0};
    runtime->collect_at = runtime->limits.memory / 2;
    if (runtime->limits.memory != 0 && runtime->allocate == NULL) {
        runtime->bytes += (size_t)lua_gc(L, LUA_GCCOUNT) * KIB + (size_t)lua_gc(L, LUA_GCCOUNTB);
        runtime->allocate = lua_getallocf(L, &runtime->allocator);
        lua_setallocf(L, allocate_within_limit, runtime);
    }
    return QN_OK;
}

qn_lua_place qn_lua_place_of(lua_State *L) {
    qn_lua_place place = {""};
    lua_Debug frame;
    for (int level = 0; lua_getstack(L, level, &frame) && lua_getinfo(L, "Sl", &frame); level++) {
        if (frame.currentline > 0) {
            (void)snprintf(place.text, sizeof place.text, "%s:%d: ", frame.short_src,
                           frame.currentline);
            break;
        }
    }
    return place;
}
