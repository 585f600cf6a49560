#include "lua/scene/watcher.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/object/object.h"
#include "lua/scene/changes.h"

#include <quoin/watch.h>

typedef struct script_watcher {
    qn_world *world;
    qn_watcher *watcher;
    qn_lua_scene_changes *changes; // during a poll: the paths that it has acted on, as keys
} script_watcher;

static const qn_lua_class watcher_class;

static void note_file(const char *path, void *context) {
    qn_lua_note_change(&(qn_scene_change){.key = path}, ((script_watcher *)context)->changes);
}

static void note_reload(qn_scene scene, qn_status status, void *context) {
    const qn_world *world = ((script_watcher *)context)->world;
    qn_scene_info info;
    if (status == QN_OK && qn_alive(world, scene.record) &&
        qn_scene_get_info(world, scene, &info)) {
        note_file(info.path, context);
    }
}

static void destroy_watcher(void *handle) {
    script_watcher *own = handle;
    qn_watcher_destroy(own->watcher);
    qn_memory_resize(own->world, own, 0);
}

static int create_watcher(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"interval", "reset", NULL};
    qn_lua_need_io(call);
    qn_lua_options(call, 2, keys);
    qn_watcher_desc desc = {.on_reload = note_reload,
                            .on_file = note_file,
                            .reset = qn_lua_flag_option(call, 2, "reset")};
    desc.interval = qn_lua_option(L, 2, "interval") ? qn_lua_number(call, -1, "seconds") : 0;
    qn_lua_object *object = qn_lua_new_object(call, &watcher_class, false);
    script_watcher *own = qn_memory_resize(call->world, NULL, sizeof *own);
    if (own != NULL) {
        desc.context = own;
        *own = (script_watcher){call->world, qn_watcher_create(call->world, &desc), NULL};
        object->handle = own;
    }
    return 1;
}

static int add(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_need_io(call);
    qn_watcher_add(((script_watcher *)call->handle)->watcher, qn_lua_text(call, 2, "a path"));
    return 0;
}

static int poll_files(lua_State *L, qn_lua_call *call) {
    script_watcher *own = call->handle;
    double now = qn_lua_number(call, 2, "a time in seconds");
    qn_lua_need_io(call);
    qn_lua_forbid_in_finaliser(call);
    qn_lua_scene_changes *changes = qn_lua_scratch_changes(call);
    qn_lua_scene_changes *outer = own->changes;
    own->changes = changes;
    qn_watcher_poll(own->watcher, now);
    own->changes = outer;
    lua_newtable(L);
    for (size_t i = 0; i < changes->list.count; i++) {
        lua_pushstring(L, changes->list.items[i].key);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static const qn_lua_method methods[] = {{"add", add}, {"poll", poll_files}, {NULL, NULL}};

static const qn_lua_class watcher_class = {
    .name = "quoin.Watcher",
    .methods = methods,
    .closed = "the watcher is closed",
    .destroy = destroy_watcher,
};

const qn_lua_method qn_lua_watcher_methods[] = {{"watcher", create_watcher}, {NULL, NULL}};
