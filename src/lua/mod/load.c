// Making a mod's Lua state, and running its source as a module.
#include "lua/call/invoke.h"
#include "lua/mod/budget.h"
#include "lua/mod/declared.h"
#include "lua/mod/footprint.h"
#include "lua/mod/guard/rules.h"
#include "lua/mod/library.h"
#include "lua/mod/rights.h"
#include "lua/mod/turn.h"
#include "lua/module.h"
#include "sdk/core.h"
#include "sdk/world_memory.h"

#include <stdio.h>
#include <string.h>

static const qn_mod_limits default_limits = {
    .memory = 32 << 20, .instructions = 50000000, .seconds = 1, .entities = 10000};

static bool is_mod_name(const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++) {
        if (!qn_is_name_start(name[i]) && !qn_is_digit(name[i])) {
            return false;
        }
    }
    return length > 0 && length <= QN_MAX_MOD_NAME;
}

static qn_status check_desc(const qn_world *world, const qn_mod_desc *desc) {
    if (desc == NULL || desc->name == NULL || desc->source == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "a mod needs a `name` and a `source`");
    }
    if (!is_mod_name(desc->name)) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "'%.100s' cannot name a mod; use up to %d letters, digits and underscores",
                       desc->name, QN_MAX_MOD_NAME);
    }
    if (!(desc->limits.seconds >= 0)) {
        return qn_fail(world, QN_ERROR_INVALID, "the mod '%s' cannot have a limit of %g seconds",
                       desc->name, desc->limits.seconds);
    }
    if (qn_is_deferred(world)) {
        return qn_fail(world, QN_ERROR_STATE, "cannot load the mod '%s' while changes are queued",
                       desc->name);
    }
    return QN_OK;
}

static qn_mod_limits fill_limits(qn_mod_limits given) {
    return (qn_mod_limits){
        .memory = given.memory != 0 ? given.memory : default_limits.memory,
        .instructions = given.instructions != 0 ? given.instructions : default_limits.instructions,
        .seconds = given.seconds != 0 ? given.seconds : default_limits.seconds,
        .entities = given.entities != 0 ? given.entities : default_limits.entities};
}

static bool grant_listed(qn_mod *mod, const char *const *names, qn_mod_right right) {
    for (; names != NULL && *names != NULL; names++) {
        if (!qn_mod_grant(mod, qn_component_id(*names, strlen(*names)), right)) {
            return qn_no_memory(mod->world);
        }
    }
    return true;
}

static bool grant_all(qn_mod *mod, const qn_mod_desc *desc) {
    (void)snprintf(mod->mark_name, sizeof mod->mark_name, QN_MOD_MARK_PREFIX "%s", mod->name);
    mod->mark = qn_component_register(
        mod->world,
        &(qn_component_desc){.type = &(qn_type){.name = mod->mark_name}, .is.sparse = true});
    return mod->mark.id != 0 && grant_listed(mod, desc->reads, QN_MOD_READS) &&
           grant_listed(mod, desc->writes, QN_MOD_WRITES) &&
           grant_listed(mod, (const char *[]){mod->mark_name, NULL}, QN_MOD_READS) &&
           qn_mod_inherit_declared(mod);
}

// It goes to the world's allocator, but past the heap, which counts what the world itself asks for.
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    (void)old_size;
    const qn_allocator *allocator = &qn_world_heap(context)->allocator;
    if (block == NULL && size == 0) {
        return NULL;
    }
    return allocator->resize(block, size, allocator->context);
}

static int set_up_state(lua_State *L) {
    qn_mod *mod = qn_mod_of(L);
    qn_lua_runtime *runtime = qn_lua_runtime_make(L);
    runtime->mod = mod;
    qn_mod_open_library(L);
    qn_lua_world *wrapper = qn_lua_new_mod_world(L, runtime);
    // The mod may drop its global, and its callbacks still need the object.
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, mod);
    lua_setglobal(L, "world");
    wrapper->attached = true;
    wrapper->world = mod->world;
    mod->wrapper = wrapper;
    return 0;
}

static bool open_state(qn_mod *mod) {
    lua_State *L = mod->L = lua_newstate(allocate, mod->world);
    if (L == NULL) {
        return qn_no_memory(mod->world);
    }
    // Each new thread gets a copy of this.
    *(qn_mod **)lua_getextraspace(L) = mod;
    lua_pushcfunction(L, set_up_state);
    if (lua_pcall(L, 0, 0, 0) != LUA_OK ||
        qn_lua_set_limits(L, &(qn_lua_limits){.memory = mod->desc.limits.memory}) != QN_OK) {
        return qn_no_memory(mod->world);
    }
    return true;
}

static int compile_and_run(lua_State *L) {
    const qn_mod *mod = qn_mod_of(L);
    const char *chunk_name = lua_pushfstring(L, "=%s", mod->name);
    // Lua does not check bytecode, with which a mod could do anything.
    if (luaL_loadbufferx(L, mod->desc.source, mod->desc.length, chunk_name, "t") != LUA_OK) {
        return lua_error(L);
    }
    lua_call(L, 0, 0);
    return 0;
}

static void hear_of_failure(void *mod) {
    qn_mod_switch_off_if_failed(mod);
}

static qn_status run_source(qn_world *world, void *context) {
    qn_mod *mod = context;
    qn_module_make_guest(world, hear_of_failure);
    qn_mod_turn turn;
    qn_mod_begin_turn(&turn, mod);
    qn_mod_note_others_weight(mod);
    lua_pushcfunction(mod->L, compile_and_run);
    int outcome = qn_lua_pcall(mod->L, 0, 0);
    if (outcome != LUA_OK) {
        qn_mod_fail(mod, outcome == LUA_ERRMEM ? QN_ERROR_MEMORY : QN_ERROR_INVALID, "%s",
                    lua_tostring(mod->L, -1));
        lua_pop(mod->L, 1);
    }
    qn_mod_end_turn(&turn);
    if (mod->has_failed) {
        return qn_fail(world, mod->failure.status, "cannot load the mod '%s': %s", mod->name,
                       mod->failure.message);
    }
    return QN_OK;
}

// For what the schedule finds wrong outside the mod's turns.
static void note_module_failure(const char *message, void *context) {
    qn_mod_fail(context, QN_ERROR_INVALID, "%s", message);
}

static void release_by_module(void *mod) {
    qn_mod_release(mod);
}

qn_status qn_mod_load(qn_world *world, const qn_mod_desc *desc) {
    qn_status status = check_desc(world, desc);
    if (status != QN_OK) {
        return status;
    }
    qn_mod *mod = qn_memory_zeroed(world, sizeof *mod);
    if (mod == NULL) {
        return QN_ERROR_MEMORY;
    }
    *mod = (qn_mod){.world = world, .desc = *desc, .push_method = qn_mod_push_guard, .holds = 1};
    memcpy(mod->name, desc->name, strlen(desc->name) + 1);
    mod->desc.length = desc->length != 0 ? desc->length : strlen(desc->source);
    mod->desc.limits = fill_limits(desc->limits);
    if (!grant_all(mod, desc) || !open_state(mod)) {
        qn_mod_release(mod);
        return qn_last_failure(world);
    }
    // One hold is the module's. The other is for here, since whatever the old version releases may
    // remove the new one again.
    mod->holds++;
    status = qn_module_define(world, &(qn_module_desc){.name = mod->name,
                                                       .define = run_source,
                                                       .context = mod,
                                                       .release = release_by_module,
                                                       .contained = true,
                                                       .on_failure = note_module_failure});
    mod->is_loaded = status == QN_OK;
    mod->holds -= !mod->is_loaded;
    qn_mod_release(mod);
    return status;
}
