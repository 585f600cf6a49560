// Scenes. A scene's object holds only the handle, so the scene outlives it.
#include "lua/scene/scene.h"
#include "lua/runtime/permissions.h"

#include <string.h>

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

qn_scene_desc qn_lua_scene_desc(qn_lua_call *call, qn_lua_origin origin, bool reloads) {
    const char *keys[] = {"bind",
                          "allow_unbound",
                          "root",
                          reloads ? "reset" : "under",
                          origin == QN_LUA_FROM_TEXT   ? "name"
                          : origin == QN_LUA_AS_BEFORE ? "path"
                                                       : NULL,
                          NULL};
    const int options = origin == QN_LUA_AS_BEFORE ? 2 : 3;
    qn_scene_desc desc = {0};
    if (origin == QN_LUA_FROM_FILE) {
        desc.path = qn_lua_text(call, 2, "a path");
    } else if (origin == QN_LUA_FROM_TEXT) {
        if (lua_type(call->L, 2) != LUA_TSTRING) {
            qn_lua_refuse(call, 2, "a scene as text");
        }
        desc.text = lua_tolstring(call->L, 2, &desc.length);
    }
    qn_lua_options(call, options, keys);
    desc.path = keys[4] != NULL ? qn_lua_text_option(call, options, keys[4]) : desc.path;
    desc.root = qn_lua_text_option(call, options, "root");
    // A root is kept for the reloads that follow, which may be the host's.
    if (origin != QN_LUA_FROM_TEXT || desc.root != NULL) {
        qn_lua_need_io(call);
    }
    desc.forbid_nesting = !qn_lua_has_io(call);
    desc.allow_unbound = qn_lua_flag_option(call, options, "allow_unbound");
    desc.reset = qn_lua_flag_option(call, options, "reset");
    desc.under = qn_lua_option(call->L, options, "under") ? qn_lua_entity(call, -1) : 0;
    if (qn_lua_option(call->L, options, "bind")) {
        read_bindings(call, &desc);
    }
    return desc;
}

static void free_news(qn_world *world, void *memory) {
    const qn_lua_news *news = memory;
    for (size_t i = 0; i < news->count; i++) {
        qn_memory_resize(world, (char *)news->items[i].key, 0);
    }
    qn_memory_resize(world, news->items, 0);
}

qn_lua_news *qn_lua_borrow_news(qn_lua_call *call) {
    qn_lua_news *news = qn_lua_borrow(call, 1, sizeof *news, free_news);
    news->world = call->world;
    return news;
}

// A failure here is reported, and so becomes the call's error.
void qn_lua_note_news(const qn_scene_change *change, void *context) {
    qn_lua_news *news = context;
    if (news->count == news->capacity) {
        qn_scene_change *items =
            qn_memory_resize(news->world, news->items, (2 * news->count + 8) * sizeof *items);
        if (items == NULL) {
            return;
        }
        news->items = items;
        news->capacity = 2 * news->count + 8;
    }
    char *key =
        change->key != NULL ? qn_memory_resize(news->world, NULL, strlen(change->key) + 1) : NULL;
    news->items[news->count] = *change;
    news->items[news->count++].key =
        key != NULL ? memcpy(key, change->key, strlen(change->key) + 1) : NULL;
}

static void put_entity(lua_State *L, const char *key, qn_entity entity) {
    qn_lua_push_entity(L, entity);
    lua_setfield(L, -2, key);
}

static qn_scene *push_scene(qn_lua_call *call) {
    qn_lua_object *object = qn_lua_new_object(call, &scene_class, true);
    qn_scene *scene = lua_newuserdatauv(call->L, sizeof *scene, 0);
    lua_setiuservalue(call->L, -2, SCENE_HANDLE);
    *scene = (qn_scene){0};
    object->handle = scene;
    return scene;
}

// Gives the scene, or nil if the load was queued.
static int load(qn_lua_call *call, qn_lua_origin origin) {
    qn_scene_desc desc = qn_lua_scene_desc(call, origin, false);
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
    qn_scene *scenes = qn_lua_borrow(call, count, sizeof *scenes, NULL);
    qn_scenes(call->world, scenes, count);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        *push_scene(call) = scenes[i];
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

// Gives what was applied, or nil if the reload was queued.
static int reload(qn_lua_call *call, qn_lua_origin origin) {
    lua_State *L = call->L;
    qn_lua_need_turn(call);
    qn_scene_desc desc = qn_lua_scene_desc(call, origin, true);
    qn_lua_news *news = qn_lua_borrow_news(call);
    bool queued = qn_is_deferred(call->world);
    desc.on_change = queued ? NULL : qn_lua_note_news;
    desc.context = news;
    qn_scene_reload(call->world, *(const qn_scene *)call->handle, &desc);
    if (queued) {
        return 0;
    }
    lua_newtable(L);
    for (size_t i = 0; i < news->count; i++) {
        const qn_scene_change *change = &news->items[i];
        lua_newtable(L);
        qn_lua_put_text(L, "kind", qn_scene_change_name(change->kind));
        qn_lua_put_text(L, "key", change->key);
        qn_lua_put_text(L, "component", change->component.name);
        put_entity(L, "entity", change->entity);
        put_entity(L, "target", change->target);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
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
    qn_lua_hold(call);
    qn_scene_get_info(call->world, *(const qn_scene *)call->handle, &info);
    lua_newtable(L);
    qn_lua_put_text(L, "path", info.path);
    qn_lua_put_count(L, "entity_count", info.entity_count);
    put_entity(L, "host", info.host);
    return 1;
}

static int find(lua_State *L, qn_lua_call *call) {
    const qn_scene *scene = call->handle;
    qn_lua_push_entity(L, qn_scene_find(call->world, *scene, qn_lua_text(call, 2, "a path")));
    return 1;
}

static const qn_lua_method methods[] = {
    {"find", find},     {"reload", reload_file}, {"reload_text", reload_text},
    {"unload", unload}, {"info", describe},      {NULL, NULL},
};

static const qn_lua_class scene_class = {
    .name = "quoin.Scene",
    .methods = (const qn_lua_method *const[]){methods, NULL},
    .closed = "the scene was never loaded",
};

const qn_lua_method qn_lua_scene_methods[] = {
    {"load", load_file},
    {"load_text", load_text},
    {"scenes", list_scenes},
    {NULL, NULL},
};
