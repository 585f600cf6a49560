// A component's own scalars are read, and its commonest numbers written, without a qn_lua_enter.
#include "lua/query/view_metatable.h"
#include "lua/call/enter.h"
#include "lua/value/push.h"
#include "lua/view/nested.h"
#include "lua/view/read.h"
#include "lua/write/view.h"

#include <float.h>
#include <math.h>

static int enter(lua_State *L, const char *name, qn_lua_body *body) {
    qn_lua_view *view = lua_touserdata(L, 1);
    const qn_lua_view *root = qn_lua_root_of(view);
    if (!qn_lua_is_live(root)) {
        qn_lua_raise(L, "%s" QN_LUA_STALE, qn_lua_where(L).text);
    }
    return qn_lua_enter(L, root->loop->wrapper, view, name, body);
}

// The field for the key, or else the last one, which has the kind of a struct. Lua keeps one copy
// of each short string, so addresses can be compared. A long name misses, and takes the slow way.
QN_INLINE const qn_lua_layout_field *find_field(lua_State *L, const qn_lua_view *view) {
    const void *key = lua_topointer(L, 2);
    const qn_lua_layout_field *field = view->layout->fields;
    while (field->key != key && field->key != NULL) {
        field++;
    }
    return field;
}

static int index_view(lua_State *L) {
    const qn_lua_view *view = lua_touserdata(L, 1);
    if (QN_LIKELY(qn_lua_is_live(view) && !view->is_nested)) {
        const qn_lua_layout_field *field = find_field(L, view);
        const void *value = view->value + field->offset;
        if (QN_LIKELY(field->kind == QN_KIND_F32)) {
            lua_pushnumber(L, *(const float *)value);
            return 1;
        }
        if (field->key != NULL && field->kind < QN_KIND_ARRAY && field->kind != QN_KIND_STRUCT) {
            const qn_field *declared = view->layout->info->type->fields;
            qn_lua_push_stable_value(L, declared[field - view->layout->fields].type, value, false);
            return 1;
        }
    }
    if (qn_lua_push_detached(L, 1)) {
        lua_pushvalue(L, 2);
        lua_rawget(L, -2);
        return 1;
    }
    return enter(L, "index", qn_lua_read_member);
}

// Stores a number that plainly fits, and leaves any other value to the library.
QN_INLINE bool store_number(lua_State *L, qn_kind kind, void *value) {
    if (kind == QN_KIND_F32 || kind == QN_KIND_F64) {
        // A large integer would be rounded twice.
        double number = lua_type(L, 3) == LUA_TNUMBER ? lua_tonumber(L, 3) : INFINITY;
        if (kind == QN_KIND_F32 && fabs(number) < 0x1p53) {
            *(float *)value = (float)number;
            return true;
        }
        if (kind == QN_KIND_F64 && fabs(number) <= DBL_MAX) {
            *(double *)value = number;
            return true;
        }
    } else if (kind == QN_KIND_I32 && lua_isinteger(L, 3)) {
        lua_Integer integer = lua_tointeger(L, 3);
        if (integer >= INT32_MIN && integer <= INT32_MAX) {
            *(int32_t *)value = (int32_t)integer;
            return true;
        }
    }
    return false;
}

static int assign_view(lua_State *L) {
    const qn_lua_view *view = lua_touserdata(L, 1);
    if (QN_LIKELY(qn_lua_is_live(view) && !view->is_nested && view->writable)) {
        const qn_lua_layout_field *field = find_field(L, view);
        if (QN_LIKELY(store_number(L, field->kind, view->value + field->offset))) {
            qn_lua_mark_changed(view);
            return 0;
        }
    }
    if (qn_lua_push_detached(L, 1)) {
        lua_replace(L, 1);
        lua_rawset(L, 1);
        return 0;
    }
    return enter(L, "assign", qn_lua_write_member);
}

static int length_of_view(lua_State *L) {
    if (qn_lua_push_detached(L, 1)) {
        lua_len(L, -1);
        return 1;
    }
    return enter(L, "length", qn_lua_count_members);
}

static int next_of_view(lua_State *L) {
    lua_settop(L, 2);
    lua_copy(L, lua_upvalueindex(1), 1);
    if (qn_lua_push_detached(L, 1)) {
        lua_replace(L, 1);
        return lua_next(L, 1) ? 2 : 0;
    }
    return enter(L, "pairs", qn_lua_next_member);
}

static int pairs_of_view(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcclosure(L, next_of_view, 1);
    return 1;
}

void qn_lua_push_view_metatable(lua_State *L) {
    static const luaL_Reg events[] = {{"__index", index_view},
                                      {"__newindex", assign_view},
                                      {"__len", length_of_view},
                                      {"__pairs", pairs_of_view},
                                      {NULL, NULL}};
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &qn_lua_view_key) != LUA_TNIL) {
        return;
    }
    lua_pop(L, 1);
    // Roomy, so that the two keys that every access looks up seldom share a bucket with another.
    lua_createtable(L, 0, 32);
    luaL_setfuncs(L, events, 0);
    lua_pushliteral(L, "quoin.View");
    lua_setfield(L, -2, "__name");
    // With the functions out of reach, their first argument is always a view.
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &qn_lua_view_key);
}
