#include "lua_timing.h"

#include <quoin/lua.h>

void set_lua_order(lua_State *L, const uint64_t *numbers, size_t count) {
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushinteger(L, (lua_Integer)numbers[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setglobal(L, "order");
}

void time_lua(bench_sample *sample, lua_State *L, const char *script) {
    if (luaL_loadstring(L, script) != LUA_OK) {
        die("%s", lua_tostring(L, -1));
    }
    lua_gc(L, LUA_GCCOLLECT);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            lua_pushvalue(L, -1);
            lua_pushnumber(L, STEP);
            if (qn_lua_pcall(L, 1, 0) != LUA_OK) {
                die("%s", lua_tostring(L, -1));
            }
        }
        sample_stop(sample, sample->size.passes * sample->size.count);
    }
    lua_pop(L, 1);
}
