#include "lua/view/nested.h"
#include "lua/runtime/stack.h"
#include "lua/value/push.h"

#include <assert.h>

// User values. The view of a whole component has only the first, and only if it needs that.
enum {
    MEMBERS = 1,
    OUTER,
    COPY_OUTER,
    DETACHED_TABLE,
};

const qn_lua_view *qn_lua_root_of(const qn_lua_view *view) {
    while (view != NULL && view->is_nested) {
        view = ((const qn_lua_nested_view *)view)->at.outer;
    }
    return view;
}

void qn_lua_forget_copies(qn_lua_view *view) {
    while (view != NULL && view->is_nested) {
        qn_lua_nested_view *nested = (qn_lua_nested_view *)view;
        nested->copy.outer = NULL;
        view = nested->at.outer;
    }
}

bool qn_lua_push_detached(lua_State *L, int index) {
    if (qn_lua_root_of(lua_touserdata(L, index)) != NULL) {
        return false;
    }
    if (lua_getiuservalue(L, index, DETACHED_TABLE) != LUA_TTABLE) {
        qn_lua_raise(L, "the list no longer has this item");
    }
    return true;
}

// Pushes the table of members of the view at index 1, which is made on first use.
static void push_members(lua_State *L) {
    if (lua_getiuservalue(L, 1, MEMBERS) == LUA_TTABLE) {
        return;
    }
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, 1, MEMBERS);
}

static bool is_at(const qn_lua_nested_view *nested, const qn_lua_view *outer, size_t member) {
    return nested != NULL && nested->at.outer == outer && nested->at.member == member;
}

// Pushes the table of members and its entry. Returns the entry if that is the view which stands
// there.
static qn_lua_nested_view *push_entry(lua_State *L, size_t member) {
    push_members(L);
    lua_rawgeti(L, -1, (lua_Integer)member + 1);
    qn_lua_nested_view *nested = lua_touserdata(L, -1);
    return is_at(nested, lua_touserdata(L, 1), member) ? nested : NULL;
}

static void push_new_view(lua_State *L, const qn_lua_view *root, size_t member) {
    qn_lua_nested_view *nested =
        lua_newuserdatauv(L, sizeof *nested, root->writable ? DETACHED_TABLE : OUTER);
    *nested = (qn_lua_nested_view){.view = *root, .at = {lua_touserdata(L, 1), (uint32_t)member}};
    nested->view.is_nested = true;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, OUTER);
    lua_getmetatable(L, 1);
    lua_setmetatable(L, -2);
}

void qn_lua_push_nested_view(lua_State *L, size_t member) {
    const qn_lua_view *root = qn_lua_root_of(lua_touserdata(L, 1));
    if (!root->writable) {
        // Nothing can be replaced through it, so its members' views need not be found again.
        push_new_view(L, root, member);
        return;
    }
    QN_LUA_NOTE_TOP(L);
    // A member has one view at most, so that every reference to it moves when its value does.
    if (push_entry(L, member) == NULL) {
        lua_pop(L, 1);
        push_new_view(L, root, member);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, (lua_Integer)member + 1);
    }
    lua_remove(L, -2);
    QN_LUA_ASSERT_PUSHED(L, 1);
}

// Whether the view on top can move to its copy.
static bool has_copy(lua_State *L) {
    const qn_lua_nested_view *nested = lua_touserdata(L, -1);
    const qn_lua_view *root = qn_lua_root_of(nested->copy.outer);
    if (root == NULL || !qn_lua_is_live(root)) {
        return false;
    }
    // A later write to the copy's member would have replaced this entry.
    lua_getiuservalue(L, -1, COPY_OUTER);
    lua_getiuservalue(L, -1, MEMBERS);
    lua_rawgeti(L, -1, (lua_Integer)nested->copy.member + 1);
    bool untouched = lua_touserdata(L, -1) == nested;
    lua_pop(L, 3);
    return untouched;
}

// Pops a copy of what the view below it shows. That view keeps it, and those of its members keep
// theirs.
static void detach_with_copy(lua_State *L, const qn_type *type) {
    luaL_checkstack(L, QN_LUA_SLOTS_PER_LEVEL, NULL);
    int copy = lua_gettop(L);
    int view = copy - 1;
    if (lua_istable(L, copy) && lua_getiuservalue(L, view, MEMBERS) == LUA_TTABLE) {
        for (lua_pushnil(L); lua_next(L, copy + 1); lua_pop(L, 1)) {
            size_t member = (size_t)lua_tointeger(L, -2) - 1;
            if (!is_at(lua_touserdata(L, -1), lua_touserdata(L, view), member)) {
                continue;
            }
            if (type->kind == QN_KIND_STRUCT) {
                lua_getfield(L, copy, type->fields[member].name);
                detach_with_copy(L, type->fields[member].type);
            } else {
                lua_rawgeti(L, copy, (lua_Integer)member + 1);
                detach_with_copy(L, type->element);
            }
        }
    }
    lua_settop(L, copy);
    lua_setiuservalue(L, view, DETACHED_TABLE);
}

void qn_lua_prepare_replacement(lua_State *L, size_t member, const qn_type *type, const void *old) {
    QN_LUA_NOTE_TOP(L);
    qn_lua_nested_view *leaving = push_entry(L, member);
    if (leaving == NULL) {
        // With the key in place, the second half allocates nothing.
        lua_pushboolean(L, false);
        lua_rawseti(L, -3, (lua_Integer)member + 1);
    } else if (old == NULL || !has_copy(L)) {
        // A view may stand past the end of a list that a `set` has shortened.
        leaving->copy.outer = NULL;
        if (old != NULL) {
            qn_lua_push_stable_value(L, type, old, false);
        } else {
            lua_pushnil(L);
        }
        detach_with_copy(L, type);
    }
    lua_pop(L, 2);
    QN_LUA_ASSERT_PUSHED(L, 0);
}

// Moves the view on top to its copy, or detaches it if it has none.
static void leave_position(lua_State *L, const qn_type *type) {
    qn_lua_nested_view *nested = lua_touserdata(L, -1);
    // It may have come from another loop, and `type` lasts as long as the one that it leaves.
    assert(qn_lua_root_of(&nested->view) != NULL);
    nested->view = *qn_lua_root_of(&nested->view);
    nested->view.is_nested = true;
    nested->type = type;
    nested->at = nested->copy;
    nested->copy.outer = NULL;
    if (nested->at.outer != NULL) {
        lua_getiuservalue(L, -1, COPY_OUTER);
    } else {
        lua_pushnil(L);
    }
    lua_setiuservalue(L, -2, OUTER);
}

static void take_position(lua_State *L, int incoming, size_t member) {
    qn_lua_nested_view *nested = lua_touserdata(L, incoming);
    assert(nested->view.is_nested);
    qn_lua_position here = {lua_touserdata(L, 1), (uint32_t)member};
    lua_pushvalue(L, 1);
    // A view that still has a position keeps it, and notes this one for when that is overwritten.
    if (nested->at.outer == NULL) {
        nested->at = here;
        lua_setiuservalue(L, incoming, OUTER);
    } else {
        nested->copy = here;
        lua_setiuservalue(L, incoming, COPY_OUTER);
    }
}

void qn_lua_finish_replacement(lua_State *L, size_t member, const qn_type *type, int incoming) {
    int table = lua_gettop(L) + 1;
    bool taken = push_entry(L, member) != NULL;
    bool is_own_place = taken && incoming != 0 && lua_rawequal(L, -1, incoming);
    if (taken && !is_own_place) {
        leave_position(L, type);
    }
    if (incoming != 0 && !is_own_place) {
        take_position(L, incoming, member);
    }
    if (incoming != 0) {
        lua_pushvalue(L, incoming);
    } else {
        lua_pushboolean(L, false);
    }
    lua_rawseti(L, table, (lua_Integer)member + 1);
    lua_pop(L, 2);
    assert(lua_gettop(L) == table - 1);
}
