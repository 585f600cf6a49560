#include "lua/view/read.h"
#include "lua/call/results.h"
#include "lua/value/push.h"
#include "lua/view/nested.h"

#include <string.h>

// A field of that name comes first.
static bool shows_target(const qn_type *type, qn_entity target) {
    return target != 0 && qn_type_field(type, "to", 2) == NULL;
}

bool qn_lua_key_is_target(lua_State *L, const qn_lua_view *view, const qn_lua_viewed *at) {
    return shows_target(at->type, qn_lua_link_target(view)) && lua_type(L, 2) == LUA_TSTRING &&
           strcmp(lua_tostring(L, 2), "to") == 0;
}

void qn_lua_push_copy(lua_State *L, const qn_type *type, const void *value, qn_entity target) {
    bool with_target = shows_target(type, target);
    qn_lua_push_stable_value(L, type, value, false);
    if (with_target) {
        qn_lua_push_entity(L, target);
        lua_setfield(L, -2, "to");
    }
}

bool qn_lua_push_viewed(lua_State *L, int index) {
    const qn_lua_view *view = qn_lua_to_view(L, index);
    if (view == NULL) {
        return false;
    }
    if (!qn_lua_push_detached(L, index)) {
        qn_lua_viewed at;
        qn_lua_resolve_view(L, view, &at);
        qn_lua_push_stable_value(L, at.type, at.value, false);
    }
    return true;
}

// A scalar is copied, and anything else gets a view, so that a script can write into it.
static void push_member(lua_State *L, qn_lua_viewed *at, size_t member) {
    bool is_item = at->type->kind != QN_KIND_STRUCT;
    qn_lua_descend(at, member);
    if (qn_lua_is_composite(at->type)) {
        qn_lua_push_nested_view(L, member);
    } else {
        qn_lua_push_stable_value(L, at->type, at->value, is_item);
    }
}

int qn_lua_read_member(lua_State *L, qn_lua_call *call) {
    const qn_lua_view *view = call->handle;
    qn_lua_viewed at;
    qn_lua_resolve_view(L, view, &at);
    if (qn_lua_key_is_target(L, view, &at)) {
        qn_lua_push_entity(L, qn_lua_link_target(view));
        return 1;
    }
    size_t member = qn_lua_member_of_key(L, &at);
    if (member >= qn_lua_member_count(&at)) {
        return 0;
    }
    push_member(L, &at, member);
    return 1;
}

int qn_lua_count_members(lua_State *L, qn_lua_call *call) {
    qn_lua_viewed at;
    qn_lua_resolve_view(L, call->handle, &at);
    lua_pushinteger(L, at.type->kind == QN_KIND_STRUCT ? 0 : (lua_Integer)qn_lua_member_count(&at));
    return 1;
}

// As over a table, fields that are nil are passed over.
int qn_lua_next_member(lua_State *L, qn_lua_call *call) {
    qn_lua_viewed at;
    qn_lua_resolve_view(L, call->handle, &at);
    size_t member = lua_isnil(L, 2) ? 0 : qn_lua_member_of_key(L, &at) + 1;
    for (; member < qn_lua_member_count(&at); member++) {
        if (at.type->kind == QN_KIND_STRUCT) {
            lua_pushstring(L, at.type->fields[member].name);
        } else {
            lua_pushinteger(L, (lua_Integer)member + 1);
        }
        qn_lua_resolve_view(L, call->handle, &at);
        push_member(L, &at, member);
        if (!lua_isnil(L, -1)) {
            return 2;
        }
        lua_pop(L, 2);
        qn_lua_resolve_view(L, call->handle, &at);
    }
    return 0;
}
