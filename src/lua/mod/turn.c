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

static void switch_off(qn_mod *mod) {
    bool was_reported = mod->is_reported;
    mod->is_reported = true;
    // By now the name may be that of a newer version.
    qn_module_info module;
    if (qn_module_find(mod->world, mod->name, &module) && module.context == mod) {
        qn_module_fail(mod->world, mod->name, mod->failure.message);
    }
    if (was_reported) {
        return;
    }
    if (mod->desc.on_failure != NULL) {
        mod->desc.on_failure(mod->name, mod->failure.message, mod->desc.context);
    } else {
        (void)fprintf(stderr, "quoin: the mod '%s' is switched off: %s\n", mod->name,
                      mod->failure.message);
    }
}

static void take_blame(const qn_error *error, void *context) {
    qn_mod_fail(context, error->status, "%s", error->message);
}

static void take_over(qn_mod_turn *turn) {
    qn_mod *mod = turn->mod;
    turn->outer_handler =
        qn_world_set_error_handler(mod->world, (qn_error_handler){take_blame, mod});
    turn->had_error = qn_last_error(mod->world)->status != QN_OK;
    turn->outer_ceiling = qn_memory_set_ceiling(mod->world, 0);
    if (mod->active++ > 0) {
        qn_memory_set_ceiling(mod->world, turn->outer_ceiling);
        return;
    }
    qn_mod_renew_budget(mod);
    qn_mod_begin_footprint(mod);
}

static void hand_back(const qn_mod_turn *turn) {
    qn_mod *mod = turn->mod;
    bool is_outermost = --mod->active == 0;
    if (is_outermost) {
        qn_mod_end_footprint(mod);
        qn_memory_set_ceiling(mod->world, turn->outer_ceiling);
    }
    qn_world_set_error_handler(mod->world, turn->outer_handler);
    if (!turn->had_error) {
        qn_forget_last_error(mod->world);
    }
    if (is_outermost && mod->has_failed && mod->is_loaded) {
        switch_off(mod);
    }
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
    static const qn_stretch_desc desc = {begin_stretch, end_stretch, sizeof(qn_mod_turn)};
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
