// Reading a method's arguments and options, which raises an error for a wrong one.
//
// Tables are read raw, so that no script runs while a method is under way.
#ifndef QUOIN_LUA_CALL_ARGUMENTS_H
#define QUOIN_LUA_CALL_ARGUMENTS_H

#include "lua/runtime/call.h"

// Says that the value at `index` should have been `what`, as in "an entity".
_Noreturn void qn_lua_raise_expected(qn_lua_call *call, int index, const char *what);

// A string without a zero byte, which lasts while its Lua value does.
const char *qn_lua_text(qn_lua_call *call, int index, const char *what);

// Any string.
qn_bytes qn_lua_bytes(qn_lua_call *call, int index);

// An option that lists components' names, in scratch memory, with a null after the last. Null if
// it is absent.
const char *const *qn_lua_names_option(qn_lua_call *call, int index, const char *key);

qn_entity qn_lua_entity(qn_lua_call *call, int index);
qn_entity qn_lua_entity_or_null(qn_lua_call *call, int index);
size_t qn_lua_count(qn_lua_call *call, int index, const char *what);
uint32_t qn_lua_u32(qn_lua_call *call, int index, const char *what);
uint64_t qn_lua_u64(qn_lua_call *call, int index, const char *what); // any integer, by its bits
double qn_lua_number(qn_lua_call *call, int index, const char *what);
bool qn_lua_boolean(qn_lua_call *call, int index);
void qn_lua_need_function(qn_lua_call *call, int index);
const qn_component_info *qn_lua_component(qn_lua_call *call, int index);

// Nil, a boolean, a number or a string.
qn_scalar qn_lua_scalar(qn_lua_call *call, int index);

size_t qn_lua_key_count(lua_State *L, int table);

// The length of a table that has the keys from 1 up and no others; else SIZE_MAX.
size_t qn_lua_list_length(lua_State *L, int index);
size_t qn_lua_list(qn_lua_call *call, int index, const char *what);

// A list of entities, in scratch memory.
qn_entity *qn_lua_entities(qn_lua_call *call, int index, size_t *count);

// Takes a table with none but the `known` keys, which end in a null; or nil, for an empty one.
void qn_lua_options(qn_lua_call *call, int index, const char *const *known);

// Pushes an option of such a table and returns true, unless it is nil.
bool qn_lua_option(lua_State *L, int options, const char *name);

bool qn_lua_flag_option(qn_lua_call *call, int options, const char *name);
const char *qn_lua_text_option(qn_lua_call *call, int options, const char *name);

// These give zero for an option that is absent.
double qn_lua_number_option(qn_lua_call *call, int options, const char *name);
size_t qn_lua_count_option(qn_lua_call *call, int options, const char *name);
uint32_t qn_lua_u32_option(qn_lua_call *call, int options, const char *name);

#endif
