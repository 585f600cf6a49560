// The module, and worlds as a whole: a script's own, and the host's.
#include "lua/methods.h"
#include "lua/object/callback.h"
#include "lua/query/filter.h"
#include "lua/query/loop.h"
#include "lua/runtime/invoke.h"

typedef struct attachment {
    qn_world *world;
    const char *name;
} attachment;

static void keep_error(const qn_error *error, void *context) {
    *(qn_error *)context = *error;
}

static int create_world(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"max_reactions", NULL};
    qn_error error = {0};
    qn_world_desc desc = {.allocator = {qn_lua_resize, call->runtime},
                          .on_error = {keep_error, &error}};
    qn_lua_options(call, 1, keys);
    if (qn_lua_option(L, 1, keys[0])) {
        size_t most = qn_lua_count(call, -1, "a count");
        desc.max_reactions = most < UINT32_MAX ? (uint32_t)most : UINT32_MAX;
    }
    qn_lua_world *owner = qn_lua_new_world(L, call->runtime);
    owner->world = qn_world_create(&desc);
    if (owner->world == NULL) {
        qn_lua_raise(L, "%s", error.message);
    }
    qn_world_set_error_handler(owner->world, (qn_error_handler){0});
    return 1;
}

static int world(lua_State *L) {
    return qn_lua_enter(L, NULL, NULL, "world", create_world);
}

// As `w = quoin.world(); w:load_snapshot(...)`.
static int open_snapshot(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcfunction(L, world);
    lua_call(L, 0, 1);
    lua_getfield(L, 2, "load_snapshot");
    lua_pushvalue(L, 2);
    lua_pushvalue(L, 1);
    lua_call(L, 2, 0);
    return 1;
}

static int close_world(lua_State *L, qn_lua_call *call) {
    qn_lua_world *owner = call->owner;
    if (owner->attached) {
        qn_lua_raise(L, "only the host can close its world");
    }
    if (owner->callbacks_running > 0) {
        qn_lua_raise(L, "cannot close the world in a system or an observer");
    }
    for (const qn_lua_call *outer = call->outer; outer != NULL; outer = outer->outer) {
        if (outer->owner == owner) {
            qn_lua_raise(L, "cannot close the world during '%s'", outer->name);
        }
    }
    qn_lua_close_loops(call->runtime, owner, 0, &(qn_lua_place){""});
    // Observers hear of the end while they can still use the world's queries and logs.
    qn_world_clear(call->world);
    qn_lua_end_world(owner);
    return 0;
}

static int despawn_all(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_world_clear(call->world);
    return 0;
}

static int reserve(lua_State *L, qn_lua_call *call) {
    size_t count = qn_lua_count(call, 2, "a count");
    int names = lua_gettop(L) - 2;
    qn_component *components = lua_newuserdatauv(L, (size_t)names * sizeof *components, 0);
    for (int i = 0; i < names; i++) {
        components[i] = qn_lua_component(call, 3 + i)->component;
    }
    qn_world_reserve_ids(call->world, count, components, (size_t)names);
    return 0;
}

static int shrink(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_world_shrink(call->world);
    return 0;
}

static int stats(lua_State *L, qn_lua_call *call) {
    qn_world_stats now = qn_world_get_stats(call->world);
    lua_createtable(L, 0, 5);
    qn_lua_put_count(L, "entities", now.entities);
    qn_lua_put_count(L, "components", now.components);
    qn_lua_put_count(L, "tables", now.tables);
    qn_lua_put_count(L, "links", now.links);
    qn_lua_put_count(L, "row_moves", now.row_moves);
    return 1;
}

static int batch(lua_State *L, qn_lua_call *call) {
    qn_lua_need_function(call, 2);
    lua_settop(L, 2);
    qn_lua_hold(call);
    qn_lua_call_back(call, 0, LUA_MULTRET);
    return lua_gettop(L) - 1;
}

static int defer(lua_State *L, qn_lua_call *call) {
    qn_lua_need_function(call, 2);
    lua_settop(L, 2);
    qn_lua_defer(call);
    return 0;
}

static int is_deferred(lua_State *L, qn_lua_call *call) {
    lua_pushboolean(L, qn_is_deferred(call->world));
    return 1;
}

static const qn_lua_method methods[] = {
    {"close", close_world}, {"despawn_all", despawn_all}, {"stats", stats},     {"batch", batch},
    {"defer", defer},       {"is_deferred", is_deferred}, {"reserve", reserve}, {"shrink", shrink},
    {NULL, NULL},
};

const qn_lua_class qn_lua_world_class = {
    .name = "quoin.World",
    .methods =
        (const qn_lua_method *const[]){
            methods, qn_lua_component_methods, qn_lua_diff_methods, qn_lua_entity_methods,
            qn_lua_log_methods, qn_lua_observer_methods, qn_lua_query_methods,
            qn_lua_relation_methods, qn_lua_save_methods, qn_lua_scene_methods,
            qn_lua_state_methods, qn_lua_prefab_methods, qn_lua_watcher_methods,
            qn_lua_server_methods, qn_lua_client_methods, qn_lua_lossy_methods,
            qn_lua_system_methods, NULL},
};

static int all(lua_State *L) {
    return qn_lua_enter(L, NULL, NULL, "all", qn_lua_all);
}

static int any(lua_State *L) {
    return qn_lua_enter(L, NULL, NULL, "any", qn_lua_any);
}

static int none(lua_State *L) {
    return qn_lua_enter(L, NULL, NULL, "none", qn_lua_none);
}

static int diff_length(lua_State *L) {
    return qn_lua_enter(L, NULL, NULL, "diff_length", qn_lua_diff_length);
}

int luaopen_quoin(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"world", world}, {"open", open_snapshot},      {"all", all}, {"any", any},
        {"none", none},   {"diff_length", diff_length}, {NULL, NULL}};
    qn_lua_runtime_make(L);
    luaL_newlib(L, functions);
    qn_lua_put_text(L, "version", QN_VERSION);
    return 1;
}

static void never_called(const qn_event *event, void *context) {
    (void)event;
    (void)context;
}

static void notice_end(void *context) {
    qn_lua_callback *callback = context;
    qn_lua_world *owner = callback->owner;
    qn_lua_callback_release(callback);
    if (owner != NULL) {
        qn_lua_lose_world(owner);
    }
}

// A world releases its oldest observer last, which is how the binding hears that it is destroyed.
static int watch_for_end(lua_State *L, qn_lua_call *call) {
    lua_pushboolean(L, true);
    qn_lua_callback *callback = qn_lua_callback_new(call, NULL, qn_observer_remove);
    qn_observer_desc desc = {.name = callback->name,
                             .on = QN_ON_EMIT,
                             .component = QN_ID(IsResource),
                             .callback = never_called,
                             .context = callback,
                             .release = notice_end};
    if (qn_observer_add(call->world, &desc) != QN_OK) {
        qn_lua_callback_release(callback);
    }
    return 0;
}

static int adopt(lua_State *L) {
    return qn_lua_enter(L, lua_touserdata(L, 1), NULL, "attach", watch_for_end);
}

static void push_attached(lua_State *L, qn_world *host) {
    qn_lua_runtime *runtime = qn_lua_runtime_find(L);
    qn_lua_push_store(L, QN_LUA_ATTACHED);
    lua_rawgetp(L, -1, host);
    if (qn_lua_to_world(L, -1) == host) {
        return;
    }
    qn_lua_world *owner = qn_lua_new_world(L, runtime);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -4, host);
    owner->attached = true;
    owner->world = host;
    lua_pushcfunction(L, adopt);
    lua_pushvalue(L, -2);
    if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
        owner->world = NULL;
        lua_error(L);
    }
}

static int attach(lua_State *L) {
    const attachment *given = lua_touserdata(L, 1);
    luaL_requiref(L, "quoin", luaopen_quoin, false);
    push_attached(L, given->world);
    lua_setglobal(L, given->name);
    return 0;
}

qn_status qn_lua_attach(lua_State *L, qn_world *host, const char *name) {
    if (L == NULL || name == NULL) {
        return qn_fail(host, QN_ERROR_INVALID, "qn_lua_attach needs a Lua state and a name");
    }
    if (qn_is_deferred(host)) {
        return qn_fail(host, QN_ERROR_STATE, "cannot attach a world while its changes are queued");
    }
    if (!lua_checkstack(L, 2)) {
        return qn_fail(host, QN_ERROR_MEMORY, "cannot attach the world: not enough memory");
    }
    lua_pushcfunction(L, attach);
    lua_pushlightuserdata(L, &(attachment){host, name});
    if (lua_pcall(L, 1, 0, 0) == LUA_OK) {
        return QN_OK;
    }
    qn_fail(host, QN_ERROR_MEMORY, "cannot attach the world: %s",
            lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error in Lua");
    lua_pop(L, 1);
    return QN_ERROR_MEMORY;
}

qn_world *qn_lua_to_world(lua_State *L, int index) {
    const qn_lua_world *owner =
        lua_checkstack(L, 2) ? qn_lua_test(L, index, &qn_lua_world_class) : NULL;
    return owner != NULL ? owner->world : NULL;
}
