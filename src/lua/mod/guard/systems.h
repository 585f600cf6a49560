// The guards of the methods that make queries, systems and observers, or name them.
#ifndef QUOIN_LUA_MOD_GUARD_SYSTEMS_H
#define QUOIN_LUA_MOD_GUARD_SYSTEMS_H

#include "lua/mod/guard/guard.h"

qn_mod_guard qn_mod_guard_query;
qn_mod_guard qn_mod_guard_system;
qn_mod_guard qn_mod_guard_system_set;
qn_mod_guard qn_mod_guard_fraction;
qn_mod_guard qn_mod_guard_own_system;
qn_mod_guard qn_mod_guard_observe;
qn_mod_guard qn_mod_guard_own_observer;
qn_mod_guard qn_mod_guard_stop_event;

#endif
