#include "lua/mod/guard/random.h"
#include "lua/call/arguments.h"

// The world keeps each stream that is ever used, where no other limit sees it.
static void count_stream(qn_lua_call *call, int name) {
    lua_State *L = call->L;
    luaL_getsubtable(L, LUA_REGISTRYINDEX, "quoin.streams");
    lua_pushvalue(L, name);
    bool is_new = lua_rawget(L, -2) == LUA_TNIL;
    if (is_new && qn_lua_key_count(L, -2) >= QN_MAX_MOD_STREAMS) {
        qn_mod_refuse(L, "have more than %d random streams", QN_MAX_MOD_STREAMS);
    }
    lua_pushvalue(L, name);
    lua_pushboolean(L, true);
    lua_rawset(L, -4);
    lua_pop(L, 2);
}

int qn_mod_guard_random(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    const char *name = qn_lua_text(call, 2, "a stream's name");
    count_stream(call, 2);
    lua_pushfstring(L, "%s.%s", call->runtime->mod->name, name);
    lua_replace(L, 2);
    return body(L, call);
}
