// Scenes. A scene's object holds only the handle, so the scene outlives it.
#include "methods.h"

#include <quoin/scene.h>

enum {
    SCENE_HANDLE = 2 // the user value that holds a scene object's qn_scene
};

static const qn_lua_class scene_class;

// False binds a name to null.
static void read_bindings(qn_lua_call *call, qn_scene_desc *desc) {
    lua_State *L = call->L;
    if (!lua_istable(L, -1)) {
        qn_lua_refuse(call, -1, "a table of entities by name");
    }
    size_t most = 0;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        most++;
    }
    qn_scene_binding *bindings = qn_lua_borrow(call, most, sizeof *bindings, NULL);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        bindings[desc->binding_count++] = (qn_scene_binding){
            qn_lua_text(call, -2, "a binding's name"), qn_lua_entity_or_null(call, -1)};
    }
    desc->bindings = bindings;
}

static void read_options(qn_lua_call *call, int options, qn_scene_desc *desc) {
    desc->allow_unbound = qn_lua_flag_option(call, options, "allow_unbound");
    desc->under = qn_lua_option(call->L, options, "under") ? qn_lua_entity(call, -1) : 0;
    if (qn_lua_option(call->L, options, "bind")) {
        read_bindings(call, desc);
    }
}

// Gives the scene, or nil if the load was queued.
static int load(qn_lua_call *call, const qn_scene_desc *desc) {
    lua_State *L = call->L;
    qn_lua_object *object = qn_lua_new_object(call, &scene_class, true);
    qn_scene *scene = lua_newuserdatauv(L, sizeof *scene, 0);
    lua_setiuservalue(L, -2, SCENE_HANDLE);
    object->handle = scene;
    qn_scene_load(call->world, desc, scene);
    if (scene->record == 0) {
        lua_pushnil(L);
    }
    return 1;
}

static int load_file(lua_State *L, qn_lua_call *call) {
    (void)L;
    static const char *const keys[] = {"under", "bind", "allow_unbound", NULL};
    qn_scene_desc desc = {.path = qn_lua_text(call, 2, "a path")};
    qn_lua_options(call, 3, keys);
    read_options(call, 3, &desc);
    return load(call, &desc);
}

static int load_text(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"under", "bind", "allow_unbound", "name", NULL};
    if (lua_type(L, 2) != LUA_TSTRING) {
        qn_lua_refuse(call, 2, "a scene as text");
    }
    qn_scene_desc desc = {0};
    desc.text = lua_tolstring(L, 2, &desc.length);
    qn_lua_options(call, 3, keys);
    desc.path = qn_lua_text_option(call, 3, "name");
    read_options(call, 3, &desc);
    return load(call, &desc);
}

static int find(lua_State *L, qn_lua_call *call) {
    const qn_scene *scene = call->handle;
    qn_lua_push_entity(L, qn_scene_find(call->world, *scene, qn_lua_text(call, 2, "a path")));
    return 1;
}

static const qn_lua_method methods[] = {{"find", find}, {NULL, NULL}};

static const qn_lua_class scene_class = {
    .name = "quoin.Scene",
    .methods = (const qn_lua_method *const[]){methods, NULL},
    .closed = "the scene was never loaded",
};

const qn_lua_method qn_lua_scene_methods[] = {
    {"load", load_file},
    {"load_text", load_text},
    {NULL, NULL},
};
