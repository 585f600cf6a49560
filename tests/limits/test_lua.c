// In C these two are the lengths of arrays in a descriptor, so only a script can pass them.
#include "trial.h"

#include <quoin/lua.h>

#include <lauxlib.h>
#include <lualib.h>

static bool run(fixture *test, size_t size, const char *call) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    assert_ok(qn_lua_attach(L, test->world, "w"));
    text_begin("names = {}\n");
    text_add("for i = 1, %zu do names[i] = 'T' .. i; w:component(names[i]) end\n%s", size, call);
    const bool worked = luaL_dostring(L, text_end()) == LUA_OK;
    if (!worked) {
        qn_fail(test->world, QN_ERROR_LIMIT, "%s", lua_tostring(L, -1));
    }
    lua_close(L);
    return worked;
}

static bool required(fixture *test, size_t size) {
    return run(test, size, "w:component('All', nil, {required = names})");
}

static bool queries(fixture *test, size_t size) {
    return run(test, size, "w:system('all', names, function() end) w:step(0)");
}

int main(void) {
    static const limit limits[] = {
        {"Components that one requires directly", QN_MAX_REQUIRED, required, "at most 16", 1, 0},
        {"Queries of a system", QN_MAX_SYSTEM_QUERIES, queries, "at most 16 queries", 2, 0},
    };
    return trials_run(limits, COUNT_OF(limits));
}
