// The guards of the methods that declare, list and change components.
#ifndef QUOIN_LUA_MOD_GUARD_COMPONENTS_H
#define QUOIN_LUA_MOD_GUARD_COMPONENTS_H

#include "lua/mod/guard/guard.h"

qn_mod_guard qn_mod_guard_component;
qn_mod_guard qn_mod_guard_relation;
qn_mod_guard qn_mod_guard_named_read;
qn_mod_guard qn_mod_guard_listing;
qn_mod_guard qn_mod_guard_path;
qn_mod_guard qn_mod_guard_change;
qn_mod_guard qn_mod_guard_resource_change;
qn_mod_guard qn_mod_guard_enable;

#endif
