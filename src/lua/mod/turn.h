// A mod's turns: the times when its code runs, or what it has queued is applied.
//
// During a turn every failure in the world is the mod's, and none reaches the host's error handler
// or fails the host's call. When the outermost turn ends, a mod that has failed is switched off.
#ifndef QUOIN_LUA_MOD_TURN_H
#define QUOIN_LUA_MOD_TURN_H

#include "lua/mod/state.h"

typedef struct qn_mod_turn {
    qn_mod *mod;
    qn_mod *outer_mod; // in whose turn this one lies, or null
    qn_error_handler outer_handler;
    bool had_error; // the world, before the turn
    qn_component outer_event;
    void *queue_end;

    // Of one that is within no other of the same mod.
    uint64_t outer_ceiling;
    uint64_t requested; // by the world, before the turn
    bool watches_states;
    uint64_t states; // a sum of their values, before the turn
} qn_mod_turn;

// They come in pairs, and nest. The second may free the mod, and so close its Lua state.
void qn_mod_begin_turn(qn_mod_turn *turn, qn_mod *mod);
void qn_mod_end_turn(qn_mod_turn *turn);

// Unless a turn of it is under way. The host is told once, and may remove the mod.
void qn_mod_switch_off_if_failed(qn_mod *mod);

// Gives up one hold on the mod. The last frees it.
void qn_mod_release(qn_mod *mod);

#endif
