#include "lua/view/flat.h"
#include "lua/value/plain.h"

#include <string.h>

QN_INLINE bool store_field(lua_State *L, int index, const qn_lua_layout_field *field,
                           qn_lua_flat_value *value) {
    return qn_lua_store_plain(L, index, field->kind, value->bytes + field->offset);
}

static bool read_by_name(lua_State *L, int table, const qn_lua_layout *layout,
                         qn_lua_flat_value *value) {
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        if (!store_field(L, -1, qn_lua_find_field(L, layout, -2), value)) {
            lua_pop(L, 2);
            return false;
        }
    }
    return true;
}

// The keys must be those from 1 to `length`, and no others.
static bool read_in_order(lua_State *L, int table, size_t length, const qn_lua_layout *layout,
                          qn_lua_flat_value *value) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        lua_Unsigned position = lua_isinteger(L, -2) ? (lua_Unsigned)lua_tointeger(L, -2) : 0;
        if (position == 0 || position > length ||
            !store_field(L, -1, &layout->fields[position - 1], value)) {
            lua_pop(L, 2);
            return false;
        }
        count++;
    }
    return count == length;
}

bool qn_lua_read_flat(lua_State *L, int index, const qn_lua_layout *layout,
                      qn_lua_flat_value *value) {
    assert(layout->is_flat && index > 0);
    if (layout->size > 0) {
        memcpy(value->bytes, layout->info->type->defaults, layout->size);
    }
    int given = lua_type(L, index);
    if (given == LUA_TTABLE) {
        lua_Unsigned length = lua_rawlen(L, index);
        if (length == 0) {
            return read_by_name(L, index, layout, value);
        }
        return length <= layout->field_count &&
               read_in_order(L, index, (size_t)length, layout, value);
    }
    if (given == LUA_TNIL || given == LUA_TNONE) {
        return true;
    }
    bool has_one_field = layout->field_count == 1;
    if (given == LUA_TBOOLEAN && !(has_one_field && layout->fields[0].kind == QN_KIND_BOOL)) {
        // True stands for the defaults. What false means depends on the call.
        return lua_toboolean(L, index);
    }
    return has_one_field && store_field(L, index, &layout->fields[0], value);
}

void qn_lua_push_flat(lua_State *L, const qn_lua_layout *layout, const qn_lua_flat_value *value) {
    assert(layout->is_flat);
    lua_createtable(L, 0, (int)layout->field_count);
    for (const qn_lua_layout_field *field = layout->fields; field->key != NULL; field++) {
        qn_lua_push_plain(L, field->kind, value->bytes + field->offset);
        lua_setfield(L, -2, field->name);
    }
}
