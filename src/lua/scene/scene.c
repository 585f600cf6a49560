#include "lua/scene/scene.h"
#include "lua/call/arguments.h"
#include "lua/call/results.h"
#include "lua/object/object.h"
#include "lua/scene/arguments.h"
#include "lua/scene/changes.h"
#include "lua/scene/write_back.h"

enum {
    SCENE_HANDLE = 2 // the user value that holds a scene object's qn_scene
};

static const qn_lua_class scene_class;

static qn_scene *push_scene(qn_lua_call *call) {
    qn_lua_object *object = qn_lua_new_object(call, &scene_class, true);
    qn_scene *scene = lua_newuserdatauv(call->L, sizeof *scene, 0);
    lua_setiuservalue(call->L, -2, SCENE_HANDLE);
    *scene = (qn_scene){0};
    object->handle = scene;
    return scene;
}

// Gives the scene, or nil if the load was queued.
static int load(qn_lua_call *call, qn_lua_scene_source source) {
    qn_scene_desc desc = qn_lua_scene_desc(call, source, false);
    qn_scene *scene = push_scene(call);
    qn_scene_load(call->world, &desc, scene);
    if (scene->record == 0) {
        lua_pushnil(call->L);
    }
    return 1;
}

static int load_file(lua_State *L, qn_lua_call *call) {
    (void)L;
    return load(call, QN_LUA_FROM_FILE);
}

static int load_text(lua_State *L, qn_lua_call *call) {
    (void)L;
    return load(call, QN_LUA_FROM_TEXT);
}

static int list_scenes(lua_State *L, qn_lua_call *call) {
    size_t count = qn_scenes(call->world, NULL, 0);
    qn_scene *scenes = qn_lua_scratch(call, count, sizeof *scenes, NULL);
    qn_scenes(call->world, scenes, count);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        *push_scene(call) = scenes[i];
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

// Gives what was applied, or nil if the reload was queued.
static int reload(qn_lua_call *call, qn_lua_scene_source source) {
    lua_State *L = call->L;
    qn_lua_forbid_in_finaliser(call);
    qn_scene_desc desc = qn_lua_scene_desc(call, source, true);
    qn_lua_scene_changes *changes = qn_lua_scratch_changes(call);
    bool queued = qn_is_deferred(call->world);
    desc.on_change = queued ? NULL : qn_lua_note_change;
    desc.context = changes;
    qn_scene_reload(call->world, *(const qn_scene *)call->handle, &desc);
    if (queued) {
        return 0;
    }
    qn_lua_push_changes(L, changes);
    return 1;
}

static int reload_file(lua_State *L, qn_lua_call *call) {
    (void)L;
    return reload(call, QN_LUA_AS_BEFORE);
}

static int reload_text(lua_State *L, qn_lua_call *call) {
    (void)L;
    return reload(call, QN_LUA_FROM_TEXT);
}

static int unload(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_scene_unload(call->world, *(const qn_scene *)call->handle);
    return 0;
}

static int describe(lua_State *L, qn_lua_call *call) {
    qn_scene_info info = {0};
    qn_lua_defer_changes(call);
    qn_scene_get_info(call->world, *(const qn_scene *)call->handle, &info);
    lua_newtable(L);
    qn_lua_put_text(L, "path", info.path);
    qn_lua_put_count(L, "entity_count", info.entity_count);
    qn_lua_put_entity(L, "host", info.host);
    return 1;
}

static int find(lua_State *L, qn_lua_call *call) {
    const qn_scene *scene = call->handle;
    qn_lua_push_entity(L, qn_scene_find(call->world, *scene, qn_lua_text(call, 2, "a path")));
    return 1;
}

static const qn_lua_method methods[] = {
    {"find", find},
    {"reload", reload_file},
    {"reload_text", reload_text},
    {"unload", unload},
    {"info", describe},
    {"save", qn_lua_scene_save},
    {"changes", qn_lua_scene_list_changes},
    {"preview", qn_lua_scene_preview},
    {"adopt", qn_lua_scene_adopt},
    {"revert", qn_lua_scene_revert},
    {NULL, NULL},
};

static const qn_lua_class scene_class = {
    .name = "quoin.Scene",
    .methods = methods,
    .closed = "the scene was never loaded",
};

const qn_lua_method qn_lua_scene_methods[] = {
    {"load", load_file},
    {"load_text", load_text},
    {"scenes", list_scenes},
    {NULL, NULL},
};
