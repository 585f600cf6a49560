#include "host.h"

#include <lualib.h>

#include <stdio.h>
#include <string.h>

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    (void)old_size;
    if (block == NULL && size == 0) {
        return NULL;
    }
    qn_allocator hooks = allocator_hooks(context);
    return hooks.resize(block, size, hooks.context);
}

// An error in a finaliser is only a warning.
static void keep_warning(void *context, const char *message, int continued) {
    (void)continued;
    host *in = context;
    in->warned = true;
    if (!in->expects_warnings) {
        print_error("%s", message);
    }
}

void host_open(host *in, qn_world *world) {
    *in = (host){0};
    lua_State *L = in->L = lua_newstate(allocate, &in->allocator);
    lua_setwarnf(L, keep_warning, in);
    luaL_openlibs(L);
    lua_getglobal(L, "package");
    lua_pushliteral(L, QUOIN_SOURCE_DIR "/tests/lua/?.lua");
    lua_setfield(L, -2, "path");
    lua_pop(L, 1);
    if (world != NULL) {
        assert_ok(qn_lua_attach(L, world, "world"));
    }
}

void host_close(host *in) {
    assert_int_equal(lua_gettop(in->L), 0);
    lua_close(in->L);
    assert_int_equal(in->allocator.live_blocks, 0);
    assert_true(!in->warned || in->expects_warnings);
}

int host_try(host *in, const char *script) {
    int status = luaL_loadbuffer(in->L, script, strlen(script), "=script");
    status = status == LUA_OK ? qn_lua_pcall(in->L, 0, 0) : status;
    (void)snprintf(in->error, sizeof in->error, "%s", status ? lua_tostring(in->L, -1) : "");
    lua_pop(in->L, status != LUA_OK);
    return status;
}

void check_runs(host *in, const char *script, const char *file, int line) {
    if (host_try(in, script) != LUA_OK) {
        fail_test_at(file, line, "%s", in->error);
    }
}
