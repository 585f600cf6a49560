// Copying the world's values into Lua's.
#ifndef QUOIN_LUA_VALUE_PUSH_H
#define QUOIN_LUA_VALUE_PUSH_H

#include "lua/runtime/call.h"

// What a level of nesting needs of Lua's stack, at most.
#define QN_LUA_SLOTS_PER_LEVEL 6

// Whether it has members: fields or items.
QN_INLINE bool qn_lua_is_composite(const qn_type *type) {
    return type->kind == QN_KIND_STRUCT || type->kind == QN_KIND_ARRAY ||
           type->kind == QN_KIND_LIST;
}

// Pushes a copy of a value in the world, or nil for null.
void qn_lua_push_value(qn_lua_call *call, const qn_type *type, const void *value);

// The same for one that cannot move meanwhile. A null entity is nil, but false as an item, lest it
// end the list.
void qn_lua_push_stable_value(lua_State *L, const qn_type *type, const void *value, bool is_item);

// Likewise.
void qn_lua_push_scalar(lua_State *L, qn_scalar scalar, bool is_item);

#endif
