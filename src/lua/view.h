// Views: the items of a loop, which read and write the world's values in place.
#ifndef QUOIN_LUA_VIEW_H
#define QUOIN_LUA_VIEW_H

#include "loop.h"

typedef struct qn_lua_slot {
    const void *key; // the Lua string of the field's name, which is quicker to compare than text
    uint32_t offset;
    qn_kind kind;
} qn_lua_slot;

// A component's fields as views look them up. It lasts for as long as any loop is open.
typedef struct qn_lua_layout {
    const qn_component_info *info;
    size_t size;
    qn_lua_slot slots[]; // the last has no key
} qn_lua_layout;

// Nothing but `loop` may be followed unless that still has this serial.
typedef struct qn_lua_view {
    qn_lua_loop *loop;
    uint64_t serial;
    const qn_lua_layout *layout;
    char *value; // the whole component's
    qn_entity entity;
    uint8_t source;
    bool writable;
    uint8_t depth; // of a part within the component
} qn_lua_view;

const qn_lua_layout *qn_lua_layout_of(qn_lua_call *call, const qn_component_info *info);

// Forgets the layouts if components have changed. No loop of the world may be open.
void qn_lua_refresh_layouts(qn_lua_call *call);

void qn_lua_push_view_metatable(lua_State *L);

// `metatable` is where that stands, and not relative to the top.
QN_INLINE void qn_lua_push_view(lua_State *L, int metatable, qn_lua_view view) {
    *(qn_lua_view *)lua_newuserdatauv(L, sizeof view, 0) = view;
    lua_pushvalue(L, metatable);
    lua_setmetatable(L, -2);
}

void qn_lua_push_link_view(lua_State *L, qn_lua_view view, qn_entity target);

// Pushes a copy of a component, or of a link's data along with its `target`.
void qn_lua_push_copy(lua_State *L, const qn_type *type, const void *value, qn_entity target);

// If the value at `index` is a view, pushes a copy of what it shows and returns true.
bool qn_lua_push_viewed(lua_State *L, int index);

#endif
