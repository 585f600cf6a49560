// The limits on what a mod takes of the world: memory and entities.
//
// The world cannot say whose a block is. So a ceiling bounds what one call may ask for, and when
// the mod has asked for a good part of its limit, the values that are its own are weighed.
#ifndef QUOIN_LUA_MOD_FOOTPRINT_H
#define QUOIN_LUA_MOD_FOOTPRINT_H

#include "lua/mod/state.h"
#include "lua/runtime/call.h"

// For the start and the end of a turn that is within no other. The second may fail the mod.
void qn_mod_begin_footprint(qn_mod *mod);
void qn_mod_end_footprint(qn_mod *mod);

// Lets the world ask for one call's worth of memory from now on.
void qn_mod_raise_ceiling(qn_mod *mod);

// For the start of each call. It raises an error if the mod has passed a limit.
void qn_mod_check_footprint(qn_lua_call *call);

// Raises an error unless the mod may spawn so many entities, and counts them as spawned.
void qn_mod_reserve_entities(qn_lua_call *call, size_t count);

// Notes the handle of such an entity. It cannot fail.
void qn_mod_note_spawn(qn_mod *mod, qn_entity entity);

// Whether the mod spawned the entity, or has queued its spawn.
bool qn_mod_has_spawned(const qn_mod *mod, qn_entity entity);

#endif
