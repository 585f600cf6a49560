// The guard of a mod's random streams, which are apart from everybody else's.
#ifndef QUOIN_LUA_MOD_GUARD_RANDOM_H
#define QUOIN_LUA_MOD_GUARD_RANDOM_H

#include "lua/mod/guard/guard.h"

qn_mod_guard qn_mod_guard_random;

#endif
