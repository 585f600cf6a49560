// Writing through a view.
#ifndef QUOIN_LUA_WRITE_VIEW_H
#define QUOIN_LUA_WRITE_VIEW_H

#include "lua/view/view.h"

// The call's handle is the view. After it on the stack come a key and the value.
qn_lua_body qn_lua_write_member;

// Marks the value of a whole component's view as changed.
void qn_lua_mark_changed(const qn_lua_view *view);

#endif
