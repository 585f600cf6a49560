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

// For the start of its first turn: what is on the others' entities by then is not its doing.
void qn_mod_note_others_weight(qn_mod *mod);

// For memory that another mod's turn has asked for within its own.
void qn_mod_excuse_bytes(qn_mod *mod, uint64_t bytes);

// For memory that a call has asked for on behalf of an object, such as a query.
void qn_mod_note_object(qn_lua_call *call, uint64_t bytes);

// For the start of each call. It raises an error if the mod has passed a limit.
void qn_mod_check_footprint(qn_lua_call *call);

// Raises an error unless the mod may spawn so many entities, and counts them as spawned.
void qn_mod_reserve_entities(qn_lua_call *call, size_t count);

// Notes the handle of such an entity. It cannot fail.
void qn_mod_note_spawn(qn_mod *mod, qn_entity entity);

// Whether the mod spawned the entity, or has queued its spawn.
bool qn_mod_has_spawned(const qn_mod *mod, qn_entity entity);

#endif
