#include "lua/state/state.h"
#include "lua/call/arguments.h"
#include "lua/call/invoke.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/object/object.h"
#include "lua/object/world.h"
#include "sdk/memory.h"

#include <quoin/snapshot.h>
#include <quoin/state.h>

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const qn_lua_class checkpoint_class;

bool qn_lua_names_snapshot(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcasecmp(dot, ".qns") == 0;
}

static qn_snapshot_save_desc read_save_options(qn_lua_call *call, int options) {
    static const char *const keys[] = {"compress", NULL};
    qn_lua_options(call, options, keys);
    return (qn_snapshot_save_desc){.compress = qn_lua_flag_option(call, options, keys[0])};
}

void qn_lua_save_snapshot(qn_lua_call *call, const char *path, int options) {
    qn_snapshot_save_desc desc = read_save_options(call, options);
    qn_snapshot_save(call->world, path, &desc);
}

static void free_bytes(qn_world *world, void *memory) {
    qn_memory_resize(world, *(char **)memory, 0);
}

static int save_bytes(lua_State *L, qn_lua_call *call) {
    qn_snapshot_save_desc desc = read_save_options(call, 2);
    char **bytes = qn_lua_scratch(call, 1, sizeof *bytes, free_bytes);
    size_t length = 0;
    *bytes = qn_snapshot_save_bytes(call->world, &desc, &length);
    lua_pushlstring(L, *bytes, length);
    return 1;
}

typedef struct merged_entity {
    qn_entity saved;
    qn_entity merged;
} merged_entity;

// No script may run during a load, so what it tells waits here. A failure to keep something is
// reported, and so becomes the call's error.
typedef struct load_results {
    qn_world *world;
    QN_VECTOR(const char *) warnings;
    qn_arena texts; // of those
    QN_VECTOR(merged_entity) entities;
} load_results;

static void free_results(qn_world *world, void *memory) {
    load_results *results = memory;
    const qn_heap *heap = qn_world_heap(world);
    qn_heap_free(heap, (const void *)results->warnings.items);
    qn_arena_free(heap, &results->texts);
    qn_heap_free(heap, results->entities.items);
}

static void keep_warning(const char *message, void *context) {
    load_results *results = context;
    const qn_heap *heap = qn_world_heap(results->world);
    const char *copy = qn_arena_string(heap, &results->texts, message, strlen(message));
    if (copy == NULL || !qn_push(heap, &results->warnings, copy)) {
        qn_world_out_of_memory(results->world);
    }
}

static void keep_merged(qn_entity saved, qn_entity merged, void *context) {
    load_results *results = context;
    merged_entity entity = {saved, merged};
    if (!qn_push(qn_world_heap(results->world), &results->entities, entity)) {
        qn_world_out_of_memory(results->world);
    }
}

static void pass_warnings(qn_lua_call *call, int options, const load_results *results) {
    for (size_t i = 0; i < results->warnings.count; i++) {
        // The function may have taken itself out of the options.
        if (!qn_lua_option(call->L, options, "on_warning")) {
            return;
        }
        lua_pushstring(call->L, results->warnings.items[i]);
        qn_lua_call_back(call, 1, 0);
        qn_lua_check(call);
    }
}

// A merge gives the entities' new handles by their saved ones.
static int load(qn_lua_call *call, qn_snapshot_load_desc desc) {
    static const char *const keys[] = {"replace", "merge", "max_bytes", "on_warning", NULL};
    lua_State *L = call->L;
    qn_lua_forbid_in_finaliser(call);
    qn_lua_options(call, 3, keys);
    load_results *results = qn_lua_scratch(call, 1, sizeof *results, free_results);
    results->world = call->world;
    desc.replace = qn_lua_flag_option(call, 3, "replace");
    desc.merge = qn_lua_flag_option(call, 3, "merge");
    desc.max_bytes = qn_lua_count_option(call, 3, "max_bytes");
    if (qn_lua_option(L, 3, "on_warning")) {
        qn_lua_need_function(call, -1);
        desc.on_warning = keep_warning;
    }
    desc.on_merged = keep_merged;
    desc.context = results;
    qn_scene_guard **guard = qn_lua_guard_scenes(call);
    qn_snapshot_load(call->world, &desc);
    qn_lua_end_guard(call->world, (void *)guard);
    qn_lua_check(call);
    pass_warnings(call, 3, results);
    if (!desc.merge) {
        return 0;
    }
    lua_newtable(L);
    for (size_t i = 0; i < results->entities.count; i++) {
        qn_lua_push_entity(L, results->entities.items[i].saved);
        qn_lua_push_entity(L, results->entities.items[i].merged);
        lua_rawset(L, -3);
    }
    return 1;
}

static int load_file(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_need_io(call);
    return load(call, (qn_snapshot_load_desc){.path = qn_lua_text(call, 2, "a path")});
}

static int load_bytes(lua_State *L, qn_lua_call *call) {
    if (lua_type(L, 2) != LUA_TSTRING) {
        qn_lua_raise_expected(call, 2, "a snapshot as a string");
    }
    qn_snapshot_load_desc desc = {0};
    desc.bytes = lua_tolstring(L, 2, &desc.length);
    return load(call, desc);
}

static int take_checkpoint(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_forbid_in_finaliser(call);
    qn_lua_object *checkpoint = qn_lua_new_object(call, &checkpoint_class, false);
    checkpoint->handle = qn_checkpoint_take(call->world);
    return 1;
}

static int restore(lua_State *L, qn_lua_call *call) {
    qn_lua_forbid_in_finaliser(call);
    const qn_lua_object *checkpoint = qn_lua_test(L, 2, &checkpoint_class);
    if (checkpoint == NULL || checkpoint->handle == NULL || checkpoint->wrapper != call->wrapper) {
        qn_lua_raise_expected(call, 2, "an open checkpoint of this world");
    }
    qn_checkpoint_restore(call->world, checkpoint->handle);
    return 0;
}

static int incarnation(lua_State *L, qn_lua_call *call) {
    lua_pushinteger(L, qn_incarnation(call->world, qn_lua_entity(call, 2)));
    return 1;
}

static int hash(lua_State *L, qn_lua_call *call) {
    uint64_t number = 0;
    qn_world_hash(call->world, &number);
    lua_pushinteger(L, (lua_Integer)number);
    return 1;
}

static int compare(lua_State *L, qn_lua_call *call) {
    const qn_lua_world *other = qn_lua_test_world(L, 2);
    if (other == NULL || other->world == NULL) {
        qn_lua_raise_expected(call, 2, "an open world");
    }
    qn_difference difference;
    if (qn_world_compare(call->world, other->world, &difference) != QN_OK) {
        qn_lua_check(call);
        qn_lua_raise(L, "%s", qn_last_error(other->world)->message);
    }
    if (!difference.found) {
        lua_pushnil(L);
        return 1;
    }
    // Making a Lua value may run a finaliser, which may close the world that has the name.
    char name[QN_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%s",
                   difference.component.id != 0 ? difference.component.name : "");
    lua_newtable(L);
    qn_lua_put_text(L, "message", difference.message);
    qn_lua_put_text(L, "component", name[0] != '\0' ? name : NULL);
    qn_lua_put_text(L, "field", difference.field[0] != '\0' ? difference.field : NULL);
    qn_lua_put_entity(L, "entity", difference.entity);
    return 1;
}

static void destroy_checkpoint(void *checkpoint) {
    qn_checkpoint_destroy(checkpoint);
}

static const qn_lua_class checkpoint_class = {
    .name = "quoin.Checkpoint",
    .closed = "the checkpoint is closed",
    .destroy = destroy_checkpoint,
};

const qn_lua_method qn_lua_state_methods[] = {
    {"save_bytes", save_bytes},
    {"load_snapshot", load_file},
    {"load_bytes", load_bytes},
    {"checkpoint", take_checkpoint},
    {"restore", restore},
    {"incarnation", incarnation},
    {"hash", hash},
    {"compare", compare},
    {NULL, NULL},
};
