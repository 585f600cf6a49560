// The module, and making the objects of worlds: a script's own, and the host's.
#include "lua/module.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/call/enter.h"
#include "lua/call/results.h"
#include "lua/net/client.h"
#include "lua/net/lossy.h"
#include "lua/net/server.h"
#include "lua/net/token.h"
#include "lua/object/world.h"
#include "lua/query/columns.h"
#include "lua/query/filter.h"
#include "lua/query/query.h"
#include "lua/runtime/memory.h"
#include "lua/scene/prefab.h"
#include "lua/scene/save.h"
#include "lua/scene/scene.h"
#include "lua/scene/watcher.h"
#include "lua/schedule/game_state.h"
#include "lua/schedule/modules.h"
#include "lua/schedule/system.h"
#include "lua/schedule/system_set.h"
#include "lua/state/diff.h"
#include "lua/state/history.h"
#include "lua/state/state.h"
#include "lua/world/component.h"
#include "lua/world/entity.h"
#include "lua/world/field.h"
#include "lua/world/index.h"
#include "lua/world/log.h"
#include "lua/world/observer.h"
#include "lua/world/random.h"
#include "lua/world/relation.h"
#include "lua/world/shortcuts.h"
#include "lua/world/toggle.h"
#include "lua/world/world.h"

typedef struct attachment {
    qn_world *world;
    const char *name;
} attachment;

static const qn_lua_method *const world_methods[] = {
    qn_lua_world_methods,      qn_lua_component_methods, qn_lua_diff_methods,
    qn_lua_entity_methods,     qn_lua_log_methods,       qn_lua_observer_methods,
    qn_lua_query_methods,      qn_lua_relation_methods,  qn_lua_save_methods,
    qn_lua_scene_methods,      qn_lua_state_methods,     qn_lua_prefab_methods,
    qn_lua_watcher_methods,    qn_lua_server_methods,    qn_lua_client_methods,
    qn_lua_lossy_methods,      qn_lua_system_methods,    qn_lua_system_set_methods,
    qn_lua_game_state_methods, qn_lua_field_methods,     qn_lua_index_methods,
    qn_lua_random_methods,     qn_lua_toggle_methods,    qn_lua_column_methods,
    qn_lua_history_methods,    qn_lua_module_methods,    NULL,
};

static const qn_lua_world_functions world_functions = {world_methods, qn_lua_shortcuts};

// A shortcut would pass by the guards.
qn_lua_world *qn_lua_new_mod_world(lua_State *L, qn_lua_runtime *runtime) {
    static const luaL_Reg no_shortcuts[] = {{NULL, NULL}};
    return qn_lua_new_world(L, runtime, &(qn_lua_world_functions){world_methods, no_shortcuts});
}

static void keep_error(const qn_error *error, void *context) {
    *(qn_error *)context = *error;
}

static int create_world(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"max_reactions", "seed", NULL};
    qn_error error = {0};
    qn_world_desc desc = {.allocator = {qn_lua_resize, call->runtime},
                          .on_error = {keep_error, &error}};
    qn_lua_options(call, 1, keys);
    size_t most = qn_lua_count_option(call, 1, "max_reactions");
    desc.max_reactions = (uint32_t)QN_MIN(most, UINT32_MAX);
    if (qn_lua_option(L, 1, "seed")) {
        desc.seed = qn_lua_u64(call, -1, "a seed, which is an integer");
    }
    qn_lua_world *wrapper = qn_lua_new_world(L, call->runtime, &world_functions);
    wrapper->world = qn_world_create(&desc);
    if (wrapper->world == NULL) {
        qn_lua_raise(L, "%s", error.message);
    }
    qn_world_set_error_handler(wrapper->world, (qn_error_handler){0});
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

static int key(lua_State *L) {
    return qn_lua_enter(L, NULL, NULL, "key", qn_lua_key);
}

static int token(lua_State *L) {
    return qn_lua_enter(L, NULL, NULL, "token", qn_lua_token);
}

int luaopen_quoin(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"world", world}, {"open", open_snapshot}, {"all", all},
        {"any", any},     {"none", none},          {"diff_length", diff_length},
        {"key", key},     {"token", token},        {NULL, NULL}};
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
    qn_lua_world *wrapper = callback->wrapper;
    qn_lua_callback_release(callback);
    if (wrapper != NULL) {
        qn_lua_forget_world(wrapper);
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
    return qn_lua_enter(L, qn_lua_unbox(L, 1), NULL, "attach", watch_for_end);
}

static void push_attached(lua_State *L, qn_world *host) {
    qn_lua_runtime *runtime = qn_lua_runtime_find(L);
    qn_lua_push_table(L, QN_LUA_ATTACHED);
    lua_rawgetp(L, -1, host);
    if (qn_lua_to_world(L, -1) == host) {
        return;
    }
    qn_lua_world *wrapper = qn_lua_new_world(L, runtime, &world_functions);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -4, host);
    wrapper->attached = true;
    wrapper->world = host;
    lua_pushcfunction(L, adopt);
    lua_pushvalue(L, -2);
    if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
        wrapper->world = NULL;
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
    if (!lua_checkstack(L, 2)) {
        return NULL;
    }
    const qn_lua_world *wrapper = qn_lua_test_world(L, index);
    return wrapper != NULL ? wrapper->world : NULL;
}

bool qn_lua_has_stopped(lua_State *L, const qn_world *host) {
    if (!lua_checkstack(L, 4) || qn_lua_runtime_find(L) == NULL) {
        return false;
    }
    qn_lua_push_table(L, QN_LUA_ATTACHED);
    lua_rawgetp(L, -1, host);
    const qn_lua_world *wrapper = qn_lua_test_world(L, -1);
    lua_pop(L, 2);
    return wrapper != NULL && wrapper->world == host && wrapper->has_stopped;
}
