// The limits on a mod's time, and stopping a mod that has failed.
//
// Its threads have a hook on instructions and on calls. The second is for C functions that call
// other C functions, as table.sort can, where no instruction is ever counted.
#ifndef QUOIN_LUA_MOD_BUDGET_H
#define QUOIN_LUA_MOD_BUDGET_H

#include "lua/mod/state.h"

void qn_mod_renew_budget(qn_mod *mod);

// Takes off its account the time of another mod's turn, which is just ending within its own.
void qn_mod_excuse_time(qn_mod *mod, const qn_mod *other);
void qn_mod_install_hook(lua_State *thread);

// Counts work that C does for the mod as so many instructions. If it has passed a limit, or has
// failed before, this raises an error, and so does each instruction from then on.
void qn_mod_spend(lua_State *L, uint64_t instructions);

// Records the mod's failure, unless it has one. It raises no error, and tells nobody yet.
void qn_mod_fail(qn_mod *mod, qn_status status, const char *format, ...) QN_PRINTF(3, 4);

#endif
