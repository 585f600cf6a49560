#include "lua/write/convert.h"
#include "lua/call/arguments.h"
#include "lua/value/push.h"
#include "lua/view/read.h"

#include <string.h>

static _Noreturn void raise_mismatch(lua_State *L, int index, const qn_type *type,
                                     const qn_lua_path *path) {
    char expected[200];
    qn_type_format(type, expected, sizeof expected);
    const char *found = luaL_typename(L, index);
    if (lua_isboolean(L, index)) {
        found = lua_toboolean(L, index) ? "true" : "false";
    } else if (lua_istable(L, index) && qn_lua_is_composite(type)) {
        found = "a table with gaps or other keys";
    }
    qn_lua_raise_at(L, path, "expected %s, not %s", expected, found);
}

static void read_scalar(qn_lua_call *call, int index, const qn_type *type, void *value,
                        const qn_lua_path *path) {
    lua_State *L = call->L;
    int given = lua_type(L, index);
    if (given == LUA_TSTRING && strlen(lua_tostring(L, index)) != lua_rawlen(L, index)) {
        qn_lua_raise_at(L, path, "a string cannot hold a zero byte");
    }
    if (given != LUA_TNIL && given != LUA_TBOOLEAN && given != LUA_TNUMBER &&
        given != LUA_TSTRING) {
        raise_mismatch(L, index, type, path);
    }
    qn_scalar scalar = qn_lua_scalar(call, index);
    // Lua has one type of integer, which stands for an entity too, and for a u64 by its bits.
    if (type->kind == QN_KIND_ENTITY &&
        (scalar.kind == QN_SCALAR_INT || !lua_toboolean(L, index))) {
        scalar = qn_scalar_entity(qn_lua_entity_or_null(call, index));
    } else if (type->kind == QN_KIND_U64 && scalar.kind == QN_SCALAR_INT) {
        scalar.kind = QN_SCALAR_UINT;
    } else if (type->kind == QN_KIND_STRING && given == LUA_TNIL) {
        scalar = qn_scalar_string("");
    }
    if (qn_scalar_write(call->world, type, value, scalar) != QN_OK) {
        qn_lua_raise_at(L, path, "%s", call->message);
    }
}

static void read_field(qn_lua_call *call, int index, const qn_field *field, void *value,
                       const qn_lua_path *path) {
    qn_lua_read_value(call, index, field->type, (char *)value + field->offset,
                      &(qn_lua_path){path, field->name, 0});
}

bool qn_lua_takes_boolean(const qn_type *type) {
    while (type->kind == QN_KIND_STRUCT && type->count == 1) {
        type = type->fields[0].type;
    }
    return type->kind == QN_KIND_BOOL;
}

static void read_struct(qn_lua_call *call, int index, const qn_type *type, void *value,
                        const qn_lua_path *path) {
    lua_State *L = call->L;
    if (qn_lua_means_defaults(L, index, type)) {
        return;
    }
    // Fields by name: {x = 1, y = 2}.
    size_t length = lua_istable(L, index) ? (size_t)lua_rawlen(L, index) : 0;
    if (lua_istable(L, index) && length == 0) {
        for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
            read_field(call, -1, qn_lua_field(L, -2, type, path), value, path);
        }
        return;
    }
    // The value of its only field. A list is that too, unless the field is a scalar.
    if (type->count == 1 && (length == 0 || qn_lua_is_composite(type->fields[0].type))) {
        read_field(call, index, &type->fields[0], value, path);
        return;
    }
    // Fields in order: {1, 2}.
    if (qn_lua_list_length(L, index) == SIZE_MAX) {
        raise_mismatch(L, index, type, path);
    }
    if (length > type->count) {
        qn_lua_raise_at(L, path, "it has %zu field%s, but the list gives %zu", type->count,
                        type->count == 1 ? "" : "s", length);
    }
    for (size_t i = 0; i < length; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        read_field(call, -1, &type->fields[i], value, path);
        lua_pop(L, 1);
    }
}

static void read_items(qn_lua_call *call, int index, const qn_type *type, void *value,
                       const qn_lua_path *path) {
    lua_State *L = call->L;
    size_t count = lua_isnil(L, index) ? 0 : qn_lua_list_length(L, index);
    if (count == SIZE_MAX) {
        raise_mismatch(L, index, type, path);
    }
    char *items = value;
    if (type->kind == QN_KIND_LIST) {
        // Emptied first, so that nothing of a default list's items shows through.
        if (qn_list_resize(call->world, type, value, 0) != QN_OK ||
            qn_list_resize(call->world, type, value, count) != QN_OK) {
            qn_lua_raise_at(L, path, "%s", call->message);
        }
        items = qn_list_view(type, value).items;
    } else if (count != type->count && !lua_isnil(L, index)) {
        qn_lua_raise_at(L, path, "expected %zu items, not %zu", type->count, count);
    }
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        qn_lua_read_value(call, -1, type->element, items + i * type->element->size,
                          &(qn_lua_path){path, NULL, i + 1});
        lua_pop(L, 1);
    }
}

void qn_lua_read_value(qn_lua_call *call, int index, const qn_type *type, void *value,
                       const qn_lua_path *path) {
    lua_State *L = call->L;
    if (!qn_lua_is_composite(type)) {
        read_scalar(call, index, type, value, path);
        return;
    }
    luaL_checkstack(L, QN_LUA_SLOTS_PER_LEVEL, NULL);
    int top = lua_gettop(L);
    // A view is read through a copy, since it may show the very value that is being overwritten.
    if (qn_lua_push_viewed(L, index)) {
        index = top + 1;
    } else {
        index = lua_absindex(L, index);
    }
    if (type->kind == QN_KIND_STRUCT) {
        read_struct(call, index, type, value, path);
    } else {
        read_items(call, index, type, value, path);
    }
    lua_settop(L, top);
}
