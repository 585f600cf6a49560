#include "lua/object/world.h"
#include "lua/call/callback.h"
#include "lua/call/enter.h"
#include "lua/lifetime/loops.h"
#include "lua/runtime/stack.h"

#include <string.h>

static const qn_lua_class world_class = {.name = "quoin.World"};

void qn_lua_forget_world(qn_lua_world *wrapper) {
    // Destroying a handle may call observers, and no script may run in what is left of the world.
    qn_lua_callbacks_disable(wrapper);
    qn_lua_destroy_handles(wrapper);
    qn_lua_forget_loops(wrapper);
    assert(wrapper->callbacks == NULL);
    wrapper->world = NULL;
}

void qn_lua_close_world(qn_lua_world *wrapper) {
    qn_world *world = wrapper->world;
    assert(world != NULL);
    // The host's world goes on, so it must be left with no callback and no queue of a script's. A
    // mod's module has seen to that, and their names may be those of another version by now.
    if (wrapper->attached && wrapper->runtime->mod == NULL) {
        qn_lua_callbacks_remove(wrapper);
        qn_lua_close_loops(wrapper->runtime, wrapper, 0, &(qn_lua_location){""});
    }
    qn_lua_forget_world(wrapper);
    if (!wrapper->attached) {
        qn_world_destroy(world);
    }
}

static void close_if_open(qn_lua_world *wrapper) {
    if (wrapper->world != NULL) {
        qn_lua_close_world(wrapper);
    }
}

// Only a script's own world is ever garbage, but closing the state finalises the host's too.
static int finalise_world(lua_State *L) {
    close_if_open(qn_lua_unbox(L, 1));
    qn_lua_release_box(L, 1);
    return 0;
}

// A world is still open here only if Lua skipped the finaliser above.
static int finalise_wrapper(lua_State *L) {
    close_if_open(lua_touserdata(L, 1));
    return 0;
}

int qn_lua_call_world_method(lua_State *L) {
    const qn_lua_method *method = lua_touserdata(L, lua_upvalueindex(2));
    qn_lua_world *wrapper = qn_lua_check_self(L, &world_class, method->name);
    // Closing twice is no error, so that a <close> variable may be closed early.
    if (wrapper->world == NULL && strcmp(method->name, "close") == 0) {
        return 0;
    }
    return qn_lua_enter(L, wrapper, NULL, method->name, method->body);
}

// The metatable is on top, and the table of methods below it.
static void add_shortcut(lua_State *L, const luaL_Reg *shortcut) {
    const void *metatable = lua_topointer(L, -1);
    lua_getfield(L, -2, shortcut->name);
    assert(lua_iscfunction(L, -1));
    lua_getupvalue(L, -1, 1);
    lua_getupvalue(L, -2, 2);
    lua_pushlightuserdata(L, (void *)metatable);
    lua_pushcclosure(L, shortcut->func, 3);
    lua_setfield(L, -4, shortcut->name);
    lua_pop(L, 1);
}

static void make_metatable(lua_State *L, const qn_lua_world_functions *functions) {
    lua_newtable(L);
    for (const qn_lua_method *const *list = functions->method_lists; *list != NULL; list++) {
        qn_lua_add_methods(L, &world_class, *list, qn_lua_call_world_method);
    }
    lua_pushvalue(L, -1);
    qn_lua_make_metatable(L, &world_class, finalise_world);
    for (const luaL_Reg *shortcut = functions->shortcuts; shortcut->name != NULL; shortcut++) {
        add_shortcut(L, shortcut);
    }
    lua_remove(L, -2);
}

qn_lua_world *qn_lua_new_world(lua_State *L, qn_lua_runtime *runtime,
                               const qn_lua_world_functions *functions) {
    QN_LUA_NOTE_TOP(L);
    if (!qn_lua_push_metatable(L, &world_class)) {
        make_metatable(L, functions);
    }
    qn_lua_world *wrapper = qn_lua_new_box(L, sizeof *wrapper, QN_LUA_LAYOUTS, finalise_wrapper);
    *wrapper = (qn_lua_world){.runtime = runtime};
    for (int anchor = QN_LUA_CALLBACKS; anchor <= QN_LUA_LAYOUTS; anchor++) {
        lua_newtable(L);
        lua_setiuservalue(L, -2, anchor);
    }
    qn_lua_push_table(L, QN_LUA_WORLDS);
    lua_pushvalue(L, -2);
    lua_rawsetp(L, -2, wrapper);
    lua_pop(L, 1);
    QN_LUA_ASSERT_PUSHED(L, 1);
    return wrapper;
}

qn_lua_world *qn_lua_test_world(lua_State *L, int index) {
    return qn_lua_test(L, index, &world_class);
}
