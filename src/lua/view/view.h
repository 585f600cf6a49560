// Views: the items of a loop, which read and write the world's values in place.
#ifndef QUOIN_LUA_VIEW_VIEW_H
#define QUOIN_LUA_VIEW_VIEW_H

#include "lua/lifetime/loops.h"
#include "lua/view/layout.h"

// No pointer but `loop` may be used unless that still has this serial.
typedef struct qn_lua_view {
    qn_lua_loop *loop;
    uint64_t serial;
    const qn_lua_layout *layout;
    char *value; // the whole component's
    qn_entity entity;
    uint8_t kind; // a qn_lua_item_kind
    bool writable;
    bool is_nested; // a qn_lua_nested_view, which shows what nested.h says, and not `value`
} qn_lua_view;

#define QN_LUA_STALE "this item's loop has ended; to keep a value, copy it with 'get'"

// Its address is the key of the views' metatable in the registry.
extern const char qn_lua_view_key;

QN_INLINE bool qn_lua_is_live(const qn_lua_view *view) {
    return view->loop->serial == view->serial;
}

// `metatable` is where that stands, and not relative to the top.
QN_INLINE void qn_lua_push_view(lua_State *L, int metatable, qn_lua_view view) {
    int user_values = view.writable && view.layout->has_composites; // see nested.h
    *(qn_lua_view *)lua_newuserdatauv(L, sizeof view, user_values) = view;
    lua_pushvalue(L, metatable);
    lua_setmetatable(L, -2);
}

// The same for the data of a link.
void qn_lua_push_link_view(lua_State *L, int metatable, qn_lua_view view, qn_entity target);

// Null unless it shows the whole data of a link.
qn_entity qn_lua_link_target(const qn_lua_view *view);

// Null if the value is not a view.
qn_lua_view *qn_lua_to_view(lua_State *L, int index);

#endif
