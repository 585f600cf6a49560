#include "lua/call/permissions.h"
#include "lua/call/arguments.h"
#include "lua/mod/rights.h"

#include <lualib.h>
#include <string.h>

static int push_standard_open(lua_State *L) {
    luaopen_io(L);
    lua_getfield(L, -1, "open");
    return 1;
}

// Lua does not export the function, and opening the library in the script's state would change it.
static lua_CFunction find_standard_open(lua_State *L) {
    void *context = NULL;
    lua_Alloc allocate = lua_getallocf(L, &context);
    lua_State *scratch = lua_newstate(allocate, context);
    lua_CFunction found = NULL;
    if (scratch != NULL) {
        lua_pushcfunction(scratch, push_standard_open);
        if (lua_pcall(scratch, 0, 1, 0) == LUA_OK) {
            found = lua_tocfunction(scratch, -1);
        }
        lua_close(scratch);
    }
    if (found == NULL) {
        qn_lua_raise(L, "out of memory");
    }
    return found;
}

bool qn_lua_has_io(qn_lua_call *call) {
    lua_State *L = call->L;
    int top = lua_gettop(L);
    lua_pushglobaltable(L);
    lua_CFunction given = NULL;
    if (qn_lua_option(L, -1, LUA_IOLIBNAME) && qn_lua_option(L, -1, "open")) {
        given = lua_tocfunction(L, -1);
    }
    lua_settop(L, top);
    if (given != NULL && call->runtime->standard_open == NULL) {
        call->runtime->standard_open = find_standard_open(L);
    }
    return given != NULL && given == call->runtime->standard_open;
}

void qn_lua_need_io(qn_lua_call *call) {
    if (!qn_lua_has_io(call)) {
        qn_lua_raise(call->L,
                     "in '%s': this script may not use files or sockets, as its Lua state lacks "
                     "the standard io.open",
                     call->name);
    }
}

bool qn_lua_is_scene_record(const char *component) {
    return component[0] == 'Q' && strcmp(component, "QuoinScene") == 0;
}

bool qn_lua_is_freely_writable(const qn_lua_call *call, const qn_component_info *info) {
    const qn_mod *mod = call->runtime->mod;
    return !qn_lua_is_scene_record(info->name) &&
           (mod == NULL || qn_mod_right_to(mod, info->component) >= QN_MOD_WRITES);
}

void qn_lua_need_writable(qn_lua_call *call, const char *component) {
    if (call->runtime->mod != NULL) {
        qn_mod_need_write(call, component);
    }
    if (qn_lua_is_scene_record(component) && !qn_lua_has_io(call)) {
        qn_lua_raise(call->L, "this script may not write a scene's record, which names files, as "
                              "its Lua state lacks the standard io.open");
    }
}

void qn_lua_end_guard(qn_world *world, void *guard) {
    (void)world;
    qn_scene_guard **place = guard;
    qn_scene_guard_end(*place);
    *place = NULL;
}

qn_scene_guard **qn_lua_guard_scenes(qn_lua_call *call) {
    qn_scene_guard **guard = qn_lua_scratch(call, 1, sizeof(qn_scene_guard *), qn_lua_end_guard);
    if (!qn_lua_has_io(call)) {
        *guard = qn_scene_guard_begin(call->world);
        qn_lua_check(call);
    }
    return guard;
}

void qn_lua_need_writable_fetches(qn_lua_call *call) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(call->handle, &count);
    for (size_t i = 0; i < count; i++) {
        if (fetches[i].kind == QN_FETCH_VALUE && fetches[i].mut) {
            qn_lua_need_writable(call, fetches[i].name);
        }
    }
}
