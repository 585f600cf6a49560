// Reading what a view shows.
#ifndef QUOIN_LUA_VIEW_READ_H
#define QUOIN_LUA_VIEW_READ_H

#include "lua/view/resolve.h"

// The call's handle is the view. After it on the stack comes a key.
qn_lua_body qn_lua_read_member;
qn_lua_body qn_lua_count_members;
qn_lua_body qn_lua_next_member;

// Whether that key stands for the target of the link whose data the view shows.
bool qn_lua_key_is_target(lua_State *L, const qn_lua_view *view, const qn_lua_viewed *at);

// If the value at `index` is a view, pushes a copy of what it shows and returns true.
bool qn_lua_push_viewed(lua_State *L, int index);

// Pushes a copy of a component, or of a link's data along with its `target`.
void qn_lua_push_copy(lua_State *L, const qn_type *type, const void *value, qn_entity target);

#endif
