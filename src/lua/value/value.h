// Components' values to and from Lua's.
#ifndef QUOIN_LUA_VALUE_VALUE_H
#define QUOIN_LUA_VALUE_VALUE_H

#include "lua/runtime/call.h"

// Where in a component a value stands, for messages: `Route.points[2].x`.
typedef struct qn_lua_path {
    const struct qn_lua_path *outer;
    const char *name; // null for an item
    size_t item;      // from 1
} qn_lua_path;

QN_INLINE bool qn_lua_has_parts(const qn_type *type) {
    return type->kind == QN_KIND_STRUCT || type->kind == QN_KIND_ARRAY ||
           type->kind == QN_KIND_LIST;
}

_Noreturn void qn_lua_raise_at(lua_State *L, const qn_lua_path *path, const char *format, ...)
    QN_PRINTF(3, 4);

// The struct's field that the key at `index` names. Raises an error if there is none.
const qn_field *qn_lua_field(lua_State *L, int index, const qn_type *type, const qn_lua_path *path);

// Pushes a copy of a value in the world, or nil for null.
void qn_lua_push_value(qn_lua_call *call, const qn_type *type, const void *value);

// The same for one that cannot move meanwhile. A null entity is nil, but false as an item, lest it
// end the list.
void qn_lua_push_fixed(lua_State *L, const qn_type *type, const void *value, bool is_item);

// Overwrites what the Lua value gives of `value`. On an error some of it may have been.
void qn_lua_read_value(qn_lua_call *call, int index, const qn_type *type, void *value,
                       const qn_lua_path *path);

// Values that are freed when the call ends.
typedef struct qn_lua_values {
    const qn_type *const *type; // observers may register the component anew, with the same layout
    size_t count;               // that have been made
    void *items;
} qn_lua_values;

// Room for `count` values, none of them made yet. `*type` must last as long as the call.
qn_lua_values *qn_lua_borrow_values(qn_lua_call *call, const qn_type *const *type, size_t count);

// Makes the next of them from the Lua value.
void qn_lua_add_value(qn_lua_call *call, int index, const qn_component_info *info,
                      qn_lua_values *values);

// Whether the Lua value stands for the component's defaults.
bool qn_lua_means_defaults(lua_State *L, int index, const qn_type *type);

// A component's value for the library, which lasts as the call does.
qn_value qn_lua_value(qn_lua_call *call, int index, const qn_component_info *info);

// The same for each entry of a table by components' names, in the order of their ids. False leaves
// out a component, unless it is a value for it.
qn_value *qn_lua_values_by_name(qn_lua_call *call, int index, size_t *count);

// The same with a list of `length` values, or true, for each.
qn_value *qn_lua_arrays_by_name(qn_lua_call *call, int index, size_t length, size_t *count);

#endif
