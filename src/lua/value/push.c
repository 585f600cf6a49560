#include "lua/value/push.h"
#include "lua/runtime/stack.h"

void qn_lua_push_scalar(lua_State *L, qn_scalar scalar, bool is_item) {
    switch (scalar.kind) {
    case QN_SCALAR_BOOL:
        lua_pushboolean(L, scalar.as.boolean);
        break;
    case QN_SCALAR_INT:
        lua_pushinteger(L, scalar.as.integer);
        break;
    case QN_SCALAR_UINT:
    case QN_SCALAR_ENTITY:
        lua_pushinteger(L, (lua_Integer)scalar.as.natural);
        break;
    case QN_SCALAR_REAL:
        lua_pushnumber(L, scalar.as.real);
        break;
    case QN_SCALAR_STRING:
        lua_pushstring(L, scalar.as.string);
        break;
    default:
        if (is_item) {
            lua_pushboolean(L, false);
        } else {
            lua_pushnil(L);
        }
    }
}

static void push_struct(lua_State *L, const qn_type *type, const char *value) {
    lua_createtable(L, 0, (int)type->count);
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        qn_lua_push_stable_value(L, field->type, value + field->offset, false);
        lua_setfield(L, -2, field->name);
    }
}

static void push_array(lua_State *L, const qn_type *type, const char *items) {
    lua_createtable(L, type->count <= INT32_MAX ? (int)type->count : 0, 0);
    for (size_t i = 0; i < type->count; i++) {
        qn_lua_push_stable_value(L, type->element, items + i * type->element->size, true);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static void push_list(lua_State *L, const qn_type *type, const void *list) {
    const size_t count = qn_list_view(type, list).count;
    lua_createtable(L, count <= INT32_MAX ? (int)count : 0, 0);
    for (size_t i = 0; i < qn_list_view(type, list).count; i++) {
        const char *items = qn_list_view(type, list).items;
        qn_lua_push_stable_value(L, type->element, items + i * type->element->size, true);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

void qn_lua_push_stable_value(lua_State *L, const qn_type *type, const void *value, bool is_item) {
    if (!qn_lua_is_composite(type)) {
        qn_lua_push_scalar(L, qn_scalar_read(type, value), is_item);
        return;
    }
    QN_LUA_NOTE_TOP(L);
    luaL_checkstack(L, QN_LUA_SLOTS_PER_LEVEL, NULL);
    if (type->kind == QN_KIND_STRUCT) {
        push_struct(L, type, value);
    } else if (type->kind == QN_KIND_LIST) {
        push_list(L, type, value);
    } else {
        push_array(L, type, value);
    }
    QN_LUA_ASSERT_PUSHED(L, 1);
}

void qn_lua_push_value(qn_lua_call *call, const qn_type *type, const void *value) {
    qn_lua_check(call);
    if (value == NULL) {
        lua_pushnil(call->L);
        return;
    }
    qn_lua_defer_changes(call);
    qn_lua_push_stable_value(call->L, type, value, false);
}
