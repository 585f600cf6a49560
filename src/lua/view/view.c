#include "lua/view/view.h"

#include <assert.h>

typedef struct link_view {
    qn_lua_view view;
    qn_entity target;
} link_view;

const char qn_lua_view_key = 0;

void qn_lua_push_link_view(lua_State *L, int metatable, qn_lua_view view, qn_entity target) {
    assert(view.kind == QN_LUA_ITEM_LINKS && target != 0);
    *(link_view *)lua_newuserdatauv(L, sizeof(link_view), 1) = (link_view){view, target};
    lua_pushvalue(L, metatable);
    lua_setmetatable(L, -2);
}

qn_entity qn_lua_link_target(const qn_lua_view *view) {
    if (view->kind != QN_LUA_ITEM_LINKS || view->is_nested) {
        return 0;
    }
    return ((const link_view *)view)->target;
}

qn_lua_view *qn_lua_to_view(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) {
        return NULL;
    }
    lua_rawgetp(L, LUA_REGISTRYINDEX, &qn_lua_view_key);
    bool is_view = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return is_view ? lua_touserdata(L, index) : NULL;
}
