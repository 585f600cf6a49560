// Snapshots, checkpoints and the state hash.
#include "lua/state/state.h"
#include "lua/runtime/invoke.h"
#include "lua/runtime/permissions.h"

#include <quoin/snapshot.h>
#include <quoin/state.h>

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

// Memory of the world's that a call has borrowed.
typedef struct heap_bytes {
    char *bytes;
    size_t length;
    size_t capacity;
} heap_bytes;

static void free_bytes(qn_world *world, void *memory) {
    qn_memory_resize(world, ((heap_bytes *)memory)->bytes, 0);
}

static int save_bytes(lua_State *L, qn_lua_call *call) {
    qn_snapshot_save_desc desc = read_save_options(call, 2);
    heap_bytes *saved = qn_lua_borrow(call, 1, sizeof *saved, free_bytes);
    saved->bytes = qn_snapshot_save_bytes(call->world, &desc, &saved->length);
    lua_pushlstring(L, saved->bytes, saved->length);
    return 1;
}

// No script may run during a load, so what it tells waits here.
typedef struct tidings {
    qn_world *world;
    heap_bytes *warnings; // each with its zero byte
    heap_bytes *handles;  // in pairs
} tidings;

// A failure here is reported, and so becomes the call's error.
static void keep(const qn_world *world, heap_bytes *kept, const void *bytes, size_t length) {
    if (length > kept->capacity - kept->length) {
        char *more = qn_memory_resize(world, kept->bytes, 2 * (kept->length + length));
        if (more == NULL) {
            return;
        }
        kept->bytes = more;
        kept->capacity = 2 * (kept->length + length);
    }
    memcpy(kept->bytes + kept->length, bytes, length);
    kept->length += length;
}

static void keep_warning(const char *message, void *context) {
    const tidings *told = context;
    keep(told->world, told->warnings, message, strlen(message) + 1);
}

static void keep_handles(qn_entity saved, qn_entity merged, void *context) {
    const tidings *told = context;
    keep(told->world, told->handles, (qn_entity[]){saved, merged}, 2 * sizeof saved);
}

static int load(qn_lua_call *call, qn_snapshot_load_desc desc) {
    static const char *const keys[] = {"replace", "merge", "max_bytes", "on_warning", NULL};
    lua_State *L = call->L;
    qn_lua_need_turn(call);
    qn_lua_options(call, 3, keys);
    tidings told = {call->world, qn_lua_borrow(call, 1, sizeof(heap_bytes), free_bytes),
                    qn_lua_borrow(call, 1, sizeof(heap_bytes), free_bytes)};
    desc.replace = qn_lua_flag_option(call, 3, "replace");
    desc.merge = qn_lua_flag_option(call, 3, "merge");
    desc.max_bytes = qn_lua_option(L, 3, "max_bytes") ? qn_lua_count(call, -1, "a count") : 0;
    if (qn_lua_option(L, 3, "on_warning")) {
        qn_lua_need_function(call, -1);
        desc.on_warning = keep_warning;
    }
    desc.on_merged = keep_handles;
    desc.context = &told;
    qn_scene_guard **guard = qn_lua_guard_scenes(call);
    qn_snapshot_load(call->world, &desc);
    qn_lua_end_guard(call->world, (void *)guard);
    qn_lua_check(call);
    for (size_t at = 0; at < told.warnings->length && qn_lua_option(L, 3, "on_warning");) {
        at += strlen(lua_pushstring(L, told.warnings->bytes + at)) + 1;
        qn_lua_call_back(call, 1, 0);
        qn_lua_check(call);
    }
    lua_newtable(L);
    const qn_entity *handles = (const qn_entity *)told.handles->bytes;
    for (size_t i = 0; i < told.handles->length / sizeof *handles; i += 2) {
        qn_lua_push_entity(L, handles[i]);
        qn_lua_push_entity(L, handles[i + 1]);
        lua_rawset(L, -3);
    }
    return desc.merge;
}

static int load_file(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_need_io(call);
    return load(call, (qn_snapshot_load_desc){.path = qn_lua_text(call, 2, "a path")});
}

static int load_bytes(lua_State *L, qn_lua_call *call) {
    if (lua_type(L, 2) != LUA_TSTRING) {
        qn_lua_refuse(call, 2, "a snapshot as a string");
    }
    qn_snapshot_load_desc desc = {0};
    desc.bytes = lua_tolstring(L, 2, &desc.length);
    return load(call, desc);
}

static int take_checkpoint(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_need_turn(call);
    qn_lua_object *checkpoint = qn_lua_new_object(call, &checkpoint_class, false);
    checkpoint->handle = qn_checkpoint_take(call->world);
    return 1;
}

static int restore(lua_State *L, qn_lua_call *call) {
    qn_lua_need_turn(call);
    const qn_lua_object *checkpoint = qn_lua_test(L, 2, &checkpoint_class);
    if (checkpoint == NULL || checkpoint->handle == NULL || checkpoint->owner != call->owner) {
        qn_lua_refuse(call, 2, "an open checkpoint of this world");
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
    const qn_lua_world *other = qn_lua_test(L, 2, &qn_lua_world_class);
    if (other == NULL || other->world == NULL) {
        qn_lua_refuse(call, 2, "an open world");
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
    qn_lua_push_entity(L, difference.entity);
    lua_setfield(L, -2, "entity");
    return 1;
}

static void destroy_checkpoint(void *checkpoint) {
    qn_checkpoint_destroy(checkpoint);
}

static const qn_lua_class checkpoint_class = {
    .name = "quoin.Checkpoint",
    .methods = (const qn_lua_method *const[]){NULL},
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
