#include "lua/schedule/system_set.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/call/results.h"
#include "lua/schedule/system.h"

static int add_system_set(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"schedule", "set",        "before",   "after",   "when",
                                       "late",     "during",     "on_enter", "on_exit", "every",
                                       "fixed",    "max_passes", NULL};
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    const char *name = qn_lua_text(call, 2, "a set's name");
    qn_lua_protect_host_system(call, name, "replace");
    qn_lua_options(call, 3, keys);
    qn_system_desc shared = {0};
    qn_system_lists lists = {0};
    qn_lua_read_system_options(call, 3, &shared, &lists);
    qn_system_set_desc desc = {.name = name,
                               .schedule = shared.schedule,
                               .set = shared.set,
                               .before = shared.before,
                               .after = shared.after,
                               .when = shared.when,
                               .late = shared.late,
                               .during = shared.during,
                               .on_enter = shared.on_enter,
                               .on_exit = shared.on_exit,
                               .every = shared.every,
                               .release = qn_lua_callback_release};
    desc.fixed = qn_lua_number_option(call, 3, "fixed");
    desc.max_passes = qn_lua_u32_option(call, 3, "max_passes");

    // It is never called, but makes the set the script's, to end as the script's systems do.
    lua_pushboolean(L, true);
    desc.context = qn_lua_callback_new(call, name, qn_system_remove);
    if (qn_system_set_add_listed(call->world, &desc, lists.when) != QN_OK) {
        qn_lua_callback_release(desc.context);
    }
    return 0;
}

static int run_set(lua_State *L, qn_lua_call *call) {
    const char *name = qn_lua_text(call, 2, "a set's name");
    double dt = lua_isnoneornil(L, 3) ? 0 : qn_lua_number(call, 3, "the step's length in seconds");
    qn_lua_prepare_to_step(call);
    qn_system_set_run(call->world, name, dt);
    return 0;
}

static int fraction(lua_State *L, qn_lua_call *call) {
    const char *name = qn_lua_text(call, 2, "a set's name");
    lua_pushnumber(L, qn_system_set_fraction(call->world, name));
    return 1;
}

static int system_sets(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_push_systems(call, qn_system_set_at);
    return 1;
}

static int read_clock(lua_State *L, qn_lua_call *call) {
    qn_clock clock = qn_clock_read(call->world);
    lua_createtable(L, 0, 3);
    qn_lua_put_count(L, "steps", clock.steps);
    qn_lua_put_number(L, "seconds", clock.seconds);
    qn_lua_put_count(L, "passes", clock.passes);
    return 1;
}

static int start_clock(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_clock_start(call->world);
    return 0;
}

const qn_lua_method qn_lua_system_set_methods[] = {
    {"system_set", add_system_set},
    {"run_set", run_set},
    {"fraction", fraction},
    {"system_sets", system_sets},
    {"clock", read_clock},
    {"start_clock", start_clock},
    {NULL, NULL},
};
