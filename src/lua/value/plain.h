// Plain scalars: numbers, booleans and entities, which pass between Lua and the world without
// allocating. Nothing here raises an error or lets a finaliser run.
#ifndef QUOIN_LUA_VALUE_PLAIN_H
#define QUOIN_LUA_VALUE_PLAIN_H

#include "lua/runtime/runtime.h"

#include <math.h>

QN_INLINE bool qn_lua_is_plain(qn_kind kind) {
    return (kind >= QN_KIND_BOOL && kind <= QN_KIND_F64) || kind == QN_KIND_ENTITY;
}

bool qn_lua_push_other_plain(lua_State *L, qn_kind kind, const void *value);
bool qn_lua_store_other_plain(lua_State *L, int index, qn_kind kind, void *value);

// Pushes the value, unless its kind is not plain. A null entity is nil.
QN_INLINE bool qn_lua_push_plain(lua_State *L, qn_kind kind, const void *value) {
    if (QN_LIKELY(kind == QN_KIND_F32)) {
        lua_pushnumber(L, *(const float *)value);
        return true;
    }
    return qn_lua_push_other_plain(L, kind, value);
}

// Stores a Lua value that plainly fits. For any other it stores nothing and returns false, which
// leaves converting or refusing it to qn_lua_read_value.
QN_INLINE bool qn_lua_store_plain(lua_State *L, int index, qn_kind kind, void *value) {
    if (!QN_LIKELY(kind == QN_KIND_F32)) {
        return qn_lua_store_other_plain(L, index, kind, value);
    }
    if (lua_type(L, index) != LUA_TNUMBER) {
        return false;
    }
    // A large integer would be rounded twice.
    double number = lua_tonumber(L, index);
    if (!QN_LIKELY(fabs(number) < 0x1p53)) {
        return false;
    }
    *(float *)value = (float)number;
    return true;
}

#endif
