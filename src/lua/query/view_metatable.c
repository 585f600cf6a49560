// A component's own scalars are read, and its plain ones written, without a qn_lua_enter.
#include "lua/query/view_metatable.h"
#include "lua/call/enter.h"
#include "lua/object/class.h"
#include "lua/value/plain.h"
#include "lua/value/push.h"
#include "lua/view/nested.h"
#include "lua/view/read.h"
#include "lua/write/view.h"

static int enter(lua_State *L, const char *name, qn_lua_body *body) {
    qn_lua_view *view = lua_touserdata(L, 1);
    const qn_lua_view *root = qn_lua_root_of(view);
    if (!qn_lua_is_live(root)) {
        qn_lua_raise(L, "%s" QN_LUA_STALE, qn_lua_where(L).text);
    }
    return qn_lua_enter(L, root->loop->wrapper, view, name, body);
}

static QN_NOINLINE int index_slowly(lua_State *L, const qn_lua_view *view) {
    if (qn_lua_is_live(view) && !view->is_nested) {
        const qn_lua_layout_field *field = qn_lua_find_field(L, view->layout, 2);
        if (field->kind == QN_KIND_ENUM || field->kind == QN_KIND_STRING) {
            const qn_field *declared = view->layout->info->type->fields;
            qn_lua_push_stable_value(L, declared[field - view->layout->fields].type,
                                     view->value + field->offset, false);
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

static int index_view(lua_State *L) {
    const qn_lua_view *view = lua_touserdata(L, 1);
    if (QN_LIKELY(qn_lua_is_live(view) && !view->is_nested)) {
        const qn_lua_layout_field *field = qn_lua_find_field(L, view->layout, 2);
        if (QN_LIKELY(qn_lua_push_plain(L, field->kind, view->value + field->offset))) {
            return 1;
        }
    }
    return index_slowly(L, view);
}

static int assign_view(lua_State *L) {
    const qn_lua_view *view = lua_touserdata(L, 1);
    if (QN_LIKELY(qn_lua_is_live(view) && !view->is_nested && view->writable &&
                  !view->layout->is_scene_record)) {
        const qn_lua_layout_field *field = qn_lua_find_field(L, view->layout, 2);
        if (QN_LIKELY(qn_lua_store_plain(L, 3, field->kind, view->value + field->offset))) {
            qn_lua_mark_changed_once(view);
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
    qn_lua_push_sealed_metatable(L, &qn_lua_view_key, "quoin.View", events);
}
