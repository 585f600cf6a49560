#include "lua/mod/turn.h"
#include "lua/mod/budget.h"
#include "lua/mod/footprint.h"
#include "sdk/core.h"
#include "sdk/world_memory.h"

#include <quoin/module.h>

#include <assert.h>
#include <stdio.h>

void qn_mod_release(qn_mod *mod) {
    assert(mod->holds > 0);
    if (--mod->holds > 0) {
        return;
    }
    qn_world *world = mod->world;
    if (mod->L != NULL) {
        lua_close(mod->L);
    }
    if (mod->is_loaded && mod->desc.release != NULL) {
        mod->desc.release(mod->desc.context);
    }
    qn_map_free(qn_world_heap(world), &mod->rights);
    qn_map_free(qn_world_heap(world), &mod->footprint.queued);
    qn_memory_free(world, mod);
}

static qn_status tell_host(qn_world *world, void *context) {
    (void)world;
    const qn_mod *mod = context;
    if (mod->desc.on_failure != NULL) {
        mod->desc.on_failure(mod->name, mod->failure.message, mod->desc.context);
    } else {
        (void)fprintf(stderr, "quoin: the mod '%s' is switched off: %s\n", mod->name,
                      mod->failure.message);
    }
    return QN_OK;
}

void qn_mod_switch_off_if_failed(qn_mod *mod) {
    if (!mod->has_failed || !mod->is_loaded || mod->active > 0) {
        return;
    }
    // By now the name may be that of a newer version.
    qn_module_info module;
    if (qn_module_find(mod->world, mod->name, &module) && module.context == mod) {
        qn_module_fail(mod->world, mod->name, mod->failure.message);
    }
    if (!mod->is_reported) {
        mod->is_reported = true;
        // The mod may still be in charge, and must not come to own what the host adds now.
        qn_module_call(mod->world, NULL, tell_host, mod);
    }
}

static void take_blame(const qn_error *error, void *context) {
    qn_mod_fail(context, error->status, "%s", error->message);
}

// Differs whenever a state's value does, as the names of the values stay where they are.
static uint64_t sum_up_states(const qn_world *world) {
    uint64_t sum = 0;
    qn_state_info state;
    for (size_t i = 0; qn_state_at(world, i, &state); i++) {
        sum = sum * 31 + (uintptr_t)state.value;
    }
    return sum;
}

static void take_over(qn_mod_turn *turn) {
    qn_mod *mod = turn->mod;
    turn->outer_handler =
        qn_world_set_error_handler(mod->world, (qn_error_handler){take_blame, mod});
    turn->had_error = qn_last_error(mod->world)->status != QN_OK;
    turn->outer_mod = *mod->innermost;
    *mod->innermost = mod;
    if (mod->active++ > 0) {
        return;
    }
    turn->requested = qn_memory_requested(mod->world);
    turn->outer_ceiling = qn_memory_set_ceiling(mod->world, 0);
    turn->watches_states = qn_states_are_restless(mod->world);
    turn->states = turn->watches_states ? sum_up_states(mod->world) : 0;
    qn_mod_renew_budget(mod);
    qn_mod_begin_footprint(mod);
}

static void end_outermost(const qn_mod_turn *turn) {
    qn_mod *mod = turn->mod;
    if (turn->watches_states && sum_up_states(mod->world) != turn->states) {
        qn_mod_fail(mod, QN_ERROR_CYCLE, "it changes a state again and again in one step");
    }
    qn_mod_end_footprint(mod);
    // A mod that has set off this one's observer does not pay for what that took.
    uint64_t bytes = qn_memory_requested(mod->world) - turn->requested;
    qn_memory_set_ceiling(mod->world, turn->outer_ceiling != 0 ? turn->outer_ceiling + bytes : 0);
    if (turn->outer_mod != NULL) {
        qn_mod_excuse_bytes(turn->outer_mod, bytes);
        qn_mod_excuse_time(turn->outer_mod, mod);
    }
}

static void hand_back(const qn_mod_turn *turn) {
    qn_mod *mod = turn->mod;
    *mod->innermost = turn->outer_mod;
    if (--mod->active == 0) {
        end_outermost(turn);
    }
    qn_world_set_error_handler(mod->world, turn->outer_handler);
    if (!turn->had_error) {
        qn_forget_last_error(mod->world);
    }
    qn_mod_switch_off_if_failed(mod);
}

static void begin_stretch(void *turn) {
    take_over(turn);
}

static void end_stretch(void *memory) {
    const qn_mod_turn *turn = memory;
    turn->mod->stretches--;
    hand_back(turn);
    qn_mod_release(turn->mod);
}

void qn_mod_begin_turn(qn_mod_turn *turn, qn_mod *mod) {
    *turn =
        (qn_mod_turn){.mod = mod, .outer_event = mod->event, .queue_end = qn_queue_end(mod->world)};
    mod->event = (qn_component){0};
    mod->holds++;
    take_over(turn);
}

// What an observer has queued is applied after it returns, as another turn.
static void claim_queued(const qn_mod_turn *turn) {
    static const qn_stretch_desc desc = {
        .begin = begin_stretch, .end = end_stretch, .size = sizeof(qn_mod_turn)};
    qn_mod *mod = turn->mod;
    if (qn_queue_end(mod->world) == turn->queue_end) {
        return;
    }
    qn_mod_turn *later = qn_queue_stretch(mod->world, turn->queue_end, &desc);
    if (later == NULL) {
        qn_mod_fail(mod, QN_ERROR_MEMORY, "out of memory");
        return;
    }
    later->mod = mod;
    mod->stretches++;
    mod->holds++;
}

void qn_mod_end_turn(qn_mod_turn *turn) {
    turn->mod->event = turn->outer_event;
    if (qn_is_deferred(turn->mod->world)) {
        claim_queued(turn);
    }
    hand_back(turn);
    qn_mod_release(turn->mod);
}
