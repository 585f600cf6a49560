#include "lua/runtime/box.h"
#include "lua/runtime/stack.h"

#include <string.h>

void *qn_lua_new_box(lua_State *L, size_t size, int user_values, lua_CFunction last) {
    QN_LUA_NOTE_TOP(L);
    int metatable = lua_gettop(L);
    void **box = lua_newuserdatauv(L, sizeof *box, user_values + 1);
    void *contents = *box = lua_newuserdatauv(L, size, 0);
    memset(contents, 0, size);
    if (last != NULL) {
        qn_lua_set_finaliser(L, last);
    }
    qn_lua_push_table(L, QN_LUA_CONTENTS);
    lua_pushvalue(L, -2);
    lua_rawsetp(L, -2, contents);
    lua_pop(L, 1);

    // Nothing fails from here on, so anchored contents always have a finaliser to release them. The
    // box holds them too, as another finaliser may use it after its own has run.
    lua_setiuservalue(L, -2, user_values + 1);
    lua_insert(L, metatable);
    lua_setmetatable(L, metatable);
    QN_LUA_ASSERT_PUSHED(L, 0);
    return contents;
}

void qn_lua_release_box(lua_State *L, int index) {
    const void *contents = qn_lua_unbox(L, index);
    qn_lua_push_table(L, QN_LUA_CONTENTS);
    lua_pushnil(L);
    lua_rawsetp(L, -2, contents);
    lua_pop(L, 1);
}
