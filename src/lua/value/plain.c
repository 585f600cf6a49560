#include "lua/value/plain.h"

bool qn_lua_push_other_plain(lua_State *L, qn_kind kind, const void *value) {
    switch (kind) {
    case QN_KIND_BOOL:
        lua_pushboolean(L, *(const uint8_t *)value != 0);
        return true;
    case QN_KIND_I8:
        lua_pushinteger(L, *(const int8_t *)value);
        return true;
    case QN_KIND_I16:
        lua_pushinteger(L, *(const int16_t *)value);
        return true;
    case QN_KIND_I32:
        lua_pushinteger(L, *(const int32_t *)value);
        return true;
    case QN_KIND_U8:
        lua_pushinteger(L, *(const uint8_t *)value);
        return true;
    case QN_KIND_U16:
        lua_pushinteger(L, *(const uint16_t *)value);
        return true;
    case QN_KIND_U32:
        lua_pushinteger(L, *(const uint32_t *)value);
        return true;
    case QN_KIND_I64:
    case QN_KIND_U64:
        lua_pushinteger(L, *(const int64_t *)value);
        return true;
    case QN_KIND_F64:
        lua_pushnumber(L, *(const double *)value);
        return true;
    case QN_KIND_ENTITY:
        if (*(const qn_entity *)value != 0) {
            lua_pushinteger(L, *(const int64_t *)value);
        } else {
            lua_pushnil(L);
        }
        return true;
    default:
        return false;
    }
}

static bool store_integer(lua_Integer integer, qn_kind kind, void *value) {
    switch (kind) {
    case QN_KIND_I8:
        if (integer < INT8_MIN || integer > INT8_MAX) {
            return false;
        }
        *(int8_t *)value = (int8_t)integer;
        return true;
    case QN_KIND_I16:
        if (integer < INT16_MIN || integer > INT16_MAX) {
            return false;
        }
        *(int16_t *)value = (int16_t)integer;
        return true;
    case QN_KIND_I32:
        if (integer < INT32_MIN || integer > INT32_MAX) {
            return false;
        }
        *(int32_t *)value = (int32_t)integer;
        return true;
    case QN_KIND_U8:
        if (integer < 0 || integer > UINT8_MAX) {
            return false;
        }
        *(uint8_t *)value = (uint8_t)integer;
        return true;
    case QN_KIND_U16:
        if (integer < 0 || integer > UINT16_MAX) {
            return false;
        }
        *(uint16_t *)value = (uint16_t)integer;
        return true;
    case QN_KIND_U32:
        if (integer < 0 || integer > UINT32_MAX) {
            return false;
        }
        *(uint32_t *)value = (uint32_t)integer;
        return true;
    case QN_KIND_I64:
    case QN_KIND_U64:
    case QN_KIND_ENTITY:
        // Lua has one type of integer, which stands for the last two by its bits.
        *(int64_t *)value = integer;
        return true;
    default:
        return false;
    }
}

bool qn_lua_store_other_plain(lua_State *L, int index, qn_kind kind, void *value) {
    if (kind == QN_KIND_F64) {
        if (lua_type(L, index) != LUA_TNUMBER) {
            return false;
        }
        *(double *)value = lua_tonumber(L, index);
        return true;
    }
    if (lua_isinteger(L, index)) {
        return store_integer(lua_tointeger(L, index), kind, value);
    }
    if (kind == QN_KIND_BOOL && lua_isboolean(L, index)) {
        *(bool *)value = lua_toboolean(L, index);
        return true;
    }
    if (kind == QN_KIND_ENTITY && !lua_toboolean(L, index)) {
        *(qn_entity *)value = 0;
        return true;
    }
    return false;
}
