// Where in a component a value stands, for messages: `Route.points[2].x`.
#ifndef QUOIN_LUA_VALUE_PATH_H
#define QUOIN_LUA_VALUE_PATH_H

#include "lua/runtime/runtime.h"

typedef struct qn_lua_path {
    const struct qn_lua_path *outer;
    const char *name; // null for an item
    size_t item;      // from 1
} qn_lua_path;

_Noreturn void qn_lua_raise_at(lua_State *L, const qn_lua_path *path, const char *format, ...)
    QN_PRINTF(3, 4);

// The struct's field that the key at `index` names. Raises an error if there is none.
const qn_field *qn_lua_field(lua_State *L, int index, const qn_type *type, const qn_lua_path *path);

#endif
