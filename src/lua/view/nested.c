#include "lua/view/nested.h"
#include "lua/value/value.h"

#include <assert.h>

// User values. The view of a whole component has only the first, and only if it needs that.
enum {
    PARTS = 1,
    OUTER,
    COPY_OUTER,
    DETACHED_TABLE,
};

enum {
    SLOTS_PER_LEVEL = 6
};

const qn_lua_view *qn_lua_root_of(const qn_lua_view *view) {
    while (view != NULL && view->is_part) {
        view = ((const qn_lua_part *)view)->at.outer;
    }
    return view;
}

void qn_lua_forget_copies(qn_lua_view *view) {
    while (view != NULL && view->is_part) {
        qn_lua_part *part = (qn_lua_part *)view;
        part->copy.outer = NULL;
        view = part->at.outer;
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

// Pushes the table of parts of the view at index 1, which is made on first use.
static void push_parts(lua_State *L) {
    if (lua_getiuservalue(L, 1, PARTS) == LUA_TTABLE) {
        return;
    }
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, 1, PARTS);
}

static bool stands_at(const qn_lua_part *part, const qn_lua_view *outer, size_t step) {
    return part != NULL && part->at.outer == outer && part->at.step == step;
}

// Pushes the table of parts and its entry. Returns the entry if that is the view which stands
// there.
static qn_lua_part *push_entry(lua_State *L, size_t step) {
    push_parts(L);
    lua_rawgeti(L, -1, (lua_Integer)step + 1);
    qn_lua_part *part = lua_touserdata(L, -1);
    return stands_at(part, lua_touserdata(L, 1), step) ? part : NULL;
}

static void push_new_part(lua_State *L, const qn_lua_view *root, size_t step) {
    qn_lua_part *part = lua_newuserdatauv(L, sizeof *part, root->writable ? DETACHED_TABLE : OUTER);
    *part = (qn_lua_part){.view = *root, .at = {lua_touserdata(L, 1), (uint32_t)step}};
    part->view.is_part = true;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, OUTER);
    qn_lua_push_view_metatable(L);
    lua_setmetatable(L, -2);
}

void qn_lua_push_part_view(lua_State *L, size_t step) {
    const qn_lua_view *root = qn_lua_root_of(lua_touserdata(L, 1));
    if (!root->writable) {
        // Nothing can be replaced through it, so its parts need not be found again.
        push_new_part(L, root, step);
        return;
    }
    if (push_entry(L, step) == NULL) {
        lua_pop(L, 1);
        push_new_part(L, root, step);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, (lua_Integer)step + 1);
    }
    lua_remove(L, -2);
}

// Whether the view on top can move to its copy.
static bool has_copy(lua_State *L) {
    const qn_lua_part *part = lua_touserdata(L, -1);
    const qn_lua_view *root = qn_lua_root_of(part->copy.outer);
    if (root == NULL || !qn_lua_is_live(root)) {
        return false;
    }
    lua_getiuservalue(L, -1, COPY_OUTER);
    lua_getiuservalue(L, -1, PARTS);
    lua_rawgeti(L, -1, (lua_Integer)part->copy.step + 1);
    bool untouched = lua_touserdata(L, -1) == part;
    lua_pop(L, 3);
    return untouched;
}

// Pops a copy of what the view below it shows. That view keeps it, and those of its parts keep
// theirs.
static void hand_out_copy(lua_State *L, const qn_type *type) {
    luaL_checkstack(L, SLOTS_PER_LEVEL, NULL);
    int copy = lua_gettop(L);
    int view = copy - 1;
    if (lua_istable(L, copy) && lua_getiuservalue(L, view, PARTS) == LUA_TTABLE) {
        for (lua_pushnil(L); lua_next(L, copy + 1); lua_pop(L, 1)) {
            size_t step = (size_t)lua_tointeger(L, -2) - 1;
            if (!stands_at(lua_touserdata(L, -1), lua_touserdata(L, view), step)) {
                continue;
            }
            if (type->kind == QN_KIND_STRUCT) {
                lua_getfield(L, copy, type->fields[step].name);
                hand_out_copy(L, type->fields[step].type);
            } else {
                lua_rawgeti(L, copy, (lua_Integer)step + 1);
                hand_out_copy(L, type->element);
            }
        }
    }
    lua_settop(L, copy);
    lua_setiuservalue(L, view, DETACHED_TABLE);
}

void qn_lua_prepare_replacement(lua_State *L, size_t step, const qn_type *type, const void *old) {
    qn_lua_part *leaving = push_entry(L, step);
    if (leaving == NULL) {
        // With the key in place, the second half allocates nothing.
        lua_pushboolean(L, false);
        lua_rawseti(L, -3, (lua_Integer)step + 1);
    } else if (old == NULL || !has_copy(L)) {
        // A view may stand past the end of a list that a `set` has shortened.
        leaving->copy.outer = NULL;
        if (old != NULL) {
            qn_lua_push_fixed(L, type, old, false);
        } else {
            lua_pushnil(L);
        }
        hand_out_copy(L, type);
    }
    lua_pop(L, 2);
}

// Takes the view on top out of its place.
static void displace(lua_State *L, const qn_type *type) {
    qn_lua_part *part = lua_touserdata(L, -1);
    part->view = *qn_lua_root_of(&part->view);
    part->view.is_part = true;
    part->type = type;
    part->at = part->copy;
    part->copy.outer = NULL;
    if (part->at.outer != NULL) {
        lua_getiuservalue(L, -1, COPY_OUTER);
    } else {
        lua_pushnil(L);
    }
    lua_setiuservalue(L, -2, OUTER);
}

static void arrive(lua_State *L, int arrival, size_t step) {
    qn_lua_part *part = lua_touserdata(L, arrival);
    assert(part->view.is_part);
    qn_lua_position here = {lua_touserdata(L, 1), (uint32_t)step};
    lua_pushvalue(L, 1);
    if (part->at.outer == NULL) {
        part->at = here;
        lua_setiuservalue(L, arrival, OUTER);
    } else {
        part->copy = here;
        lua_setiuservalue(L, arrival, COPY_OUTER);
    }
}

void qn_lua_finish_replacement(lua_State *L, size_t step, const qn_type *type, int arrival) {
    int parts = lua_gettop(L) + 1;
    bool taken = push_entry(L, step) != NULL;
    bool is_own_place = taken && arrival != 0 && lua_rawequal(L, -1, arrival);
    if (taken && !is_own_place) {
        displace(L, type);
    }
    if (arrival != 0 && !is_own_place) {
        arrive(L, arrival, step);
    }
    if (arrival != 0) {
        lua_pushvalue(L, arrival);
    } else {
        lua_pushboolean(L, false);
    }
    lua_rawseti(L, parts, (lua_Integer)step + 1);
    lua_pop(L, 2);
}
