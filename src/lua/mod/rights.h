// Which components a mod may read and write.
#ifndef QUOIN_LUA_MOD_RIGHTS_H
#define QUOIN_LUA_MOD_RIGHTS_H

#include "lua/mod/state.h"
#include "lua/runtime/call.h"
#include "sdk/query.h"

// Each includes those before it.
typedef enum qn_mod_right {
    QN_MOD_NO_RIGHT,
    QN_MOD_READS,
    QN_MOD_WRITES,
    QN_MOD_OWNS, // it declared the component, in this version or an earlier one
} qn_mod_right;

// Raises its right to a component. False if memory runs out, which it does not report.
bool qn_mod_grant(qn_mod *mod, qn_component component, qn_mod_right right);

qn_mod_right qn_mod_right_to(const qn_mod *mod, qn_component component);

// Raises "the mod 'name' may not ", and the rest as formatted by printf.
_Noreturn void qn_mod_refuse(lua_State *L, const char *format, ...) QN_PRINTF(2, 3);

// Each raises an error unless the call's mod has the right.
void qn_mod_need_read(qn_lua_call *call, const char *component);
void qn_mod_need_write(qn_lua_call *call, const char *component);

// The same for all that a query names. One of `text` and `lists` is null.
void qn_mod_need_query(qn_lua_call *call, const char *text, const qn_query_lists *lists);

#endif
