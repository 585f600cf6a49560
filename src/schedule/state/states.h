// Finding a world's states and their values, and what the clock says of them.
//
// A value is known by the hash of its name, which outlasts a migration that numbers it anew. Zero
// is no value.
#ifndef QUOIN_SCHEDULE_STATE_STATES_H
#define QUOIN_SCHEDULE_STATE_STATES_H

#include "schedule/scheduler.h"

// The enum of a component that is fit to be a state; else null. A migration may have unfitted it.
const qn_type *qn_state_enum(const qn_info *info);

// Reads a list such as "Mode.menu Mode.play" into a system's values for that option. It reports an
// unknown state or value, with the names.
qn_status qn_states_read_list(const qn_world *world, qn_system *system, qn_state_use use,
                              const char *list);

// The value of the resource; zero if that is absent.
uint64_t qn_state_wanted(const qn_core *core, const qn_game_state *state);

// Sets the resource to its default, unless it is there.
qn_status qn_state_ensure(qn_world *world, const qn_game_state *state);

// Copy every state's `entered` from the clock, and to it. The second starts the clock if need be.
void qn_states_load(qn_scheduler *scheduler);
qn_status qn_states_store(qn_scheduler *scheduler);

// Despawns the entities that are tied to the value that is entered.
qn_status qn_state_despawn_tied(qn_world *world, const qn_game_state *state);

#endif
