#include "lua/world/world.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/call/invoke.h"
#include "lua/call/results.h"
#include "lua/lifetime/loops.h"
#include "lua/object/world.h"

static int close_world(lua_State *L, qn_lua_call *call) {
    qn_lua_world *wrapper = call->wrapper;
    if (wrapper->attached) {
        qn_lua_raise(L, "only the host can close its world");
    }
    if (wrapper->callbacks_running > 0) {
        qn_lua_raise(L, "cannot close the world in a system or an observer");
    }
    for (const qn_lua_call *outer = call->outer; outer != NULL; outer = outer->outer) {
        if (outer->wrapper == wrapper) {
            qn_lua_raise(L, "cannot close the world during '%s'", outer->name);
        }
    }
    qn_lua_close_loops(call->runtime, wrapper, 0, &(qn_lua_location){""});
    // Observers hear of the end while they can still use the world's queries and logs.
    qn_world_clear(call->world);
    qn_lua_close_world(wrapper);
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
    qn_lua_defer_changes(call);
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

static int stop(lua_State *L, qn_lua_call *call) {
    (void)L;
    call->wrapper->has_stopped = true;
    return 0;
}

static int has_stopped(lua_State *L, qn_lua_call *call) {
    lua_pushboolean(L, call->wrapper->has_stopped);
    return 1;
}

const qn_lua_method qn_lua_world_methods[] = {
    {"close", close_world}, {"despawn_all", despawn_all}, {"stats", stats},     {"batch", batch},
    {"defer", defer},       {"is_deferred", is_deferred}, {"reserve", reserve}, {"shrink", shrink},
    {"stop", stop},         {"has_stopped", has_stopped}, {NULL, NULL},
};
