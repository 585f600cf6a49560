// The view of a struct, array or list within a component stays with its value, as a reference to a
// Lua table does. That is what makes a swap, table.remove and table.sort right.
//
// The world holds values and not references, so an assignment copies. When a value is overwritten
// its view moves to where the value was last copied, if that copy is still the same. Otherwise the
// view is detached, and shows a table of its own until it is assigned to a member again.
//
// To find the view of a member, a writable view keeps a table of those of its members, from 1. An
// entry is the view that stands there, or the one whose copy lies there, or false.
#ifndef QUOIN_LUA_VIEW_NESTED_H
#define QUOIN_LUA_VIEW_NESTED_H

#include "lua/view/view.h"

// A field or an item, from 0, of what a view shows. A user value anchors `outer`.
typedef struct qn_lua_position {
    qn_lua_view *outer; // null for none
    uint32_t member;
} qn_lua_position;

typedef struct qn_lua_nested_view {
    qn_lua_view view;
    qn_lua_position at; // none while it is detached
    qn_lua_position copy;
    const qn_type *type; // while it is detached, and the loop of `view` is open
} qn_lua_nested_view;

// The view of the whole component, or null within a detached view.
const qn_lua_view *qn_lua_root_of(const qn_lua_view *view);

// Pushes the view of a member of the view at index 1.
void qn_lua_push_nested_view(lua_State *L, size_t member);

// If the view at `index` is detached, or lies within one that is, pushes the table that it shows
// and returns true.
bool qn_lua_push_detached(lua_State *L, int index);

// The two halves of replacing or removing a member of the view at index 1. The first is given the
// old value, which is null for a new item, and may raise an error. The second cannot fail. It is
// given the index of the nested view whose value has come there, or zero.
void qn_lua_prepare_replacement(lua_State *L, size_t member, const qn_type *type, const void *old);
void qn_lua_finish_replacement(lua_State *L, size_t member, const qn_type *type, int incoming);

// After a write through a view, what holds it differs from the copies that were made before.
void qn_lua_forget_copies(qn_lua_view *view);

#endif
