#include "lua/mod/guard/guard.h"
#include "lua/call/arguments.h"

#include <string.h>

void qn_mod_copy_table(qn_lua_call *call, int index, const char *what) {
    lua_State *L = call->L;
    lua_settop(L, QN_MAX(lua_gettop(L), index));
    if (!lua_isnil(L, index) && !lua_istable(L, index)) {
        qn_lua_raise_expected(call, index, what);
    }
    lua_newtable(L);
    if (lua_istable(L, index)) {
        for (lua_pushnil(L); lua_next(L, index);) {
            lua_pushvalue(L, -2);
            lua_insert(L, -2);
            lua_rawset(L, -4);
        }
    }
    lua_replace(L, index);
}

static bool is_listed(const char *key, const char *const *keys) {
    while (*keys != NULL && strcmp(*keys, key) != 0) {
        keys++;
    }
    return *keys != NULL;
}

void qn_mod_copy_options(qn_lua_call *call, int index, const char *const *open) {
    lua_State *L = call->L;
    qn_mod_copy_table(call, index, "a table of options");
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const char *key = qn_lua_text(call, -2, "an option's name");
        if (!is_listed(key, open)) {
            qn_mod_refuse(L, "give '%s' the option '%.100s'", call->name, key);
        }
    }
}

void qn_mod_count_name(qn_lua_call *call, const char *name, const char *plural, size_t most) {
    lua_State *L = call->L;
    luaL_getsubtable(L, LUA_REGISTRYINDEX, plural);
    bool is_new = lua_getfield(L, -1, name) == LUA_TNIL;
    if (is_new && qn_lua_key_count(L, -2) >= most) {
        qn_mod_refuse(L, "have more than %zu %s", most, plural);
    }
    lua_pushboolean(L, true);
    lua_setfield(L, -3, name);
    lua_pop(L, 2);
}
