// Views: the items of a loop, which read and write the world's values in place.
#ifndef QUOIN_LUA_VIEW_VIEW_H
#define QUOIN_LUA_VIEW_VIEW_H

#include "lua/query/loop.h"
#include "lua/view/layout.h"

// Nothing but `loop` may be followed unless that still has this serial.
typedef struct qn_lua_view {
    qn_lua_loop *loop;
    uint64_t serial;
    const qn_lua_layout *layout;
    char *value; // the whole component's
    qn_entity entity;
    uint8_t source;
    bool writable;
    bool is_part; // a qn_lua_part, which shows what follow.h says, and not `value`
} qn_lua_view;

QN_INLINE bool qn_lua_is_live(const qn_lua_view *view) {
    return view->loop->serial == view->serial;
}

void qn_lua_push_view_metatable(lua_State *L);

// `metatable` is where that stands, and not relative to the top.
QN_INLINE void qn_lua_push_view(lua_State *L, int metatable, qn_lua_view view) {
    int user_values = view.writable && view.layout->nested; // see follow.h
    *(qn_lua_view *)lua_newuserdatauv(L, sizeof view, user_values) = view;
    lua_pushvalue(L, metatable);
    lua_setmetatable(L, -2);
}

// Null if the value is not a view.
qn_lua_view *qn_lua_to_view(lua_State *L, int index);

// If the value at `index` is a view, pushes a copy of what it shows and returns true.
bool qn_lua_push_viewed(lua_State *L, int index);

#endif
