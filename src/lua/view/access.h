// Reading and writing any part of what a view shows.
#ifndef QUOIN_LUA_VIEW_ACCESS_H
#define QUOIN_LUA_VIEW_ACCESS_H

#include "lua/view/view.h"

#define QN_LUA_STALE "this item's loop has ended; to keep a value, copy it with 'get'"

// The call's handle is the view. After it on the stack come a key, and for a write the value.
qn_lua_body qn_lua_read_part;
qn_lua_body qn_lua_write_part;
qn_lua_body qn_lua_count_parts;
qn_lua_body qn_lua_next_part;

void qn_lua_copy_viewed(lua_State *L, const qn_lua_view *view);

// Marks the value of a whole component's view as changed.
void qn_lua_mark(const qn_lua_view *view);

void qn_lua_push_link_view(lua_State *L, qn_lua_view view, qn_entity target);

// Pushes a copy of a component, or of a link's data along with its `target`.
void qn_lua_push_copy(lua_State *L, const qn_type *type, const void *value, qn_entity target);

#endif
