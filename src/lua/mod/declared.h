// Which mod has declared which component.
//
// A component stays registered when its mod is unloaded, or fails to load. So the world keeps this
// record for as long as it lasts, and the mod's next version finds its components its own.
#ifndef QUOIN_LUA_MOD_DECLARED_H
#define QUOIN_LUA_MOD_DECLARED_H

#include "lua/mod/state.h"

// Grants the mod what its earlier versions declared, and gives it its `innermost`, which the record
// holds too. False if memory runs out, which it reports.
bool qn_mod_inherit_declared(qn_mod *mod);

size_t qn_mod_count_declared(const qn_mod *mod);

// The first makes room for the second, which records a component as the mod's and grants it. False
// as above.
bool qn_mod_reserve_declared(qn_mod *mod);
void qn_mod_add_declared(qn_mod *mod, qn_component component);

#endif
