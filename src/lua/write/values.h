// Whole components' values from a script's arguments, which last until the call ends.
#ifndef QUOIN_LUA_WRITE_VALUES_H
#define QUOIN_LUA_WRITE_VALUES_H

#include "lua/runtime/call.h"

// Values that are freed when the call ends.
typedef struct qn_lua_values {
    const qn_type *const *type; // observers may register the component anew, with the same layout
    size_t count;               // that have been made
    void *items;
} qn_lua_values;

// Memory for `count` values, none of them made yet. `*type` must last as long as the call.
qn_lua_values *qn_lua_scratch_values(qn_lua_call *call, const qn_type *const *type, size_t count);

// Makes the next of them from the Lua value.
void qn_lua_add_value(qn_lua_call *call, int index, const qn_component_info *info,
                      qn_lua_values *values);

// A component's value for the library.
qn_value qn_lua_value(qn_lua_call *call, int index, const qn_component_info *info);

// The same for each entry of a table by components' names, in the order of their ids. False leaves
// out a component, unless it is a value for it.
qn_value *qn_lua_values_by_name(qn_lua_call *call, int index, size_t *count);

// The same with a list of `length` values, or true, for each.
qn_value *qn_lua_arrays_by_name(qn_lua_call *call, int index, size_t length, size_t *count);

#endif
