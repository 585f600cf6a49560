// Which methods a mod may call. One that is not listed in rules.c is closed to it.
#ifndef QUOIN_LUA_MOD_GUARD_RULES_H
#define QUOIN_LUA_MOD_GUARD_RULES_H

#include "lua/object/class.h"

// Pushes a userdata that begins with the qn_lua_method which a mod gets in place of this one.
void qn_mod_push_guard(lua_State *L, const qn_lua_class *kind, const qn_lua_method *method);

#endif
