// Pushing a method's results.
#ifndef QUOIN_LUA_CALL_RESULTS_H
#define QUOIN_LUA_CALL_RESULTS_H

#include "lua/runtime/call.h"

// The null entity is nil.
void qn_lua_push_entity(lua_State *L, qn_entity entity);

// Each sets a field of the table on top. Null text and the null entity are nil.
void qn_lua_put_text(lua_State *L, const char *key, const char *text);
void qn_lua_put_flag(lua_State *L, const char *key, bool flag);
void qn_lua_put_count(lua_State *L, const char *key, uint64_t count);
void qn_lua_put_number(lua_State *L, const char *key, double number);
void qn_lua_put_entity(lua_State *L, const char *key, qn_entity entity);

// An empty result of a search, which is freed when the call ends.
qn_found *qn_lua_scratch_found(qn_lua_call *call);

// Raises the search's failure, or else pushes a list of its entities and returns 1.
int qn_lua_push_found(qn_lua_call *call, const qn_found *found);

// Pushes a list of components' names.
void qn_lua_push_names(qn_lua_call *call, const qn_component *components, size_t count);

// Pushes the text of a function that fills a buffer and returns the length, as snprintf.
void qn_lua_push_written(qn_lua_call *call, const void *subject,
                         size_t (*write)(qn_lua_call *call, const void *subject, char *buffer,
                                         size_t capacity));

#endif
