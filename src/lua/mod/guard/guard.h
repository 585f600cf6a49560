// A guard stands before a method in a mod's state. It checks the call, and then runs the body.
//
// No code of the mod's can run in between, since a mod has no finalisers and tables are read raw.
// Three checks need no guard, as they are made where arguments are read: qn_lua_component needs the
// right to read, qn_lua_need_writable the right to write, and qn_lua_read_query both.
#ifndef QUOIN_LUA_MOD_GUARD_GUARD_H
#define QUOIN_LUA_MOD_GUARD_GUARD_H

#include "lua/mod/rights.h"

typedef int qn_mod_guard(lua_State *L, qn_lua_call *call, qn_lua_body *body);

// Puts a copy of a table in its place on the stack, or an empty one in place of nil.
void qn_mod_copy_table(qn_lua_call *call, int index, const char *what);

// The same for a table of options, in which it refuses all but the `open` keys. They end in a null.
void qn_mod_copy_options(qn_lua_call *call, int index, const char *const *open);

// For things that the world keeps for good once they are named, where no other limit sees them.
// It raises an error if the mod has named `most` others.
void qn_mod_count_name(qn_lua_call *call, const char *name, const char *plural, size_t most);

#endif
