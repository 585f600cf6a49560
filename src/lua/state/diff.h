// Writers and readers of diffs.
#ifndef QUOIN_LUA_STATE_DIFF_H
#define QUOIN_LUA_STATE_DIFF_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_diff_methods[];

// The function of the module.
qn_lua_body qn_lua_diff_length;

#endif
