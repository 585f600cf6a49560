// The guards of the methods that make entities, end them, or tie one's life to another's.
#ifndef QUOIN_LUA_MOD_GUARD_ENTITIES_H
#define QUOIN_LUA_MOD_GUARD_ENTITIES_H

#include "lua/mod/guard/guard.h"

qn_mod_guard qn_mod_guard_spawn;
qn_mod_guard qn_mod_guard_spawn_many;
qn_mod_guard qn_mod_guard_clone;
qn_mod_guard qn_mod_guard_despawn;
qn_mod_guard qn_mod_guard_query_despawn;
qn_mod_guard qn_mod_guard_link;
qn_mod_guard qn_mod_guard_replace;
qn_mod_guard qn_mod_guard_splice;

#endif
