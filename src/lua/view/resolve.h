// Finding the value that a view shows at this moment.
#ifndef QUOIN_LUA_VIEW_RESOLVE_H
#define QUOIN_LUA_VIEW_RESOLVE_H

#include "lua/value/path.h"
#include "lua/view/view.h"

// A list may move and a loop may end whenever a script runs, as a finaliser can at any allocation
// in Lua. So this is found anew for each access, and again after making a Lua value.
typedef struct qn_lua_viewed {
    const qn_type *type;
    char *value;
    qn_lua_path paths[QN_MAX_TYPE_DEPTH + 2];
    const qn_lua_path *path; // the last of them in use
    const char *defaults;    // of a field: its default in its struct
} qn_lua_viewed;

// The view must not be detached. Raises an error if it is stale, or its item is gone.
void qn_lua_resolve_view(lua_State *L, const qn_lua_view *view, qn_lua_viewed *at);

// Its fields or items.
QN_INLINE size_t qn_lua_member_count(const qn_lua_viewed *at) {
    if (at->type->kind == QN_KIND_LIST) {
        return qn_list_view(at->type, at->value).count;
    }
    return at->type->count;
}

// Moves to a member, from 0. For an item past the end, the first leaves `value` null, and the
// second raises an error.
void qn_lua_descend(qn_lua_viewed *at, size_t member);
void qn_lua_descend_to_existing(lua_State *L, qn_lua_viewed *at, size_t member);

// The member that the key at index 2 names. For an item it may be out of range.
size_t qn_lua_member_of_key(lua_State *L, const qn_lua_viewed *at);

#endif
