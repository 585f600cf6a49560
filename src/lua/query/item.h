// What a query fetches, as Lua values.
#ifndef QUOIN_LUA_QUERY_ITEM_H
#define QUOIN_LUA_QUERY_ITEM_H

#include "lua/lifetime/loops.h"

// Describes each fetch but `Entity`, and returns how many there are.
size_t qn_lua_list_items(qn_lua_call *call, const qn_query *query,
                         qn_lua_item items[QN_MAX_FETCHES]);

// Pushes a row's items: as views of the loop, or as copies if that is null.
void qn_lua_push_items(qn_lua_call *call, qn_lua_loop *loop, const qn_iter *it, size_t row,
                       const qn_lua_item *items, size_t count);

// A query of resources alone matches the null entity, and nil would end a `for`.
QN_INLINE void qn_lua_push_row_entity(lua_State *L, qn_entity entity) {
    if (entity != 0) {
        lua_pushinteger(L, (lua_Integer)entity);
    } else {
        lua_pushboolean(L, false);
    }
}

// Takes what qn_iter_item gave for `@variable`, which is null on a failure.
QN_INLINE void qn_lua_push_variable(lua_State *L, const void *item) {
    if (item != NULL) {
        lua_pushinteger(L, (lua_Integer)(*(const qn_entity *)item));
    } else {
        lua_pushnil(L);
    }
}

#endif
