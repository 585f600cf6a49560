// Scripts, in each of the forms that the manual teaches.
#include "../harness/lua_timing.h"
#include "adapter.h"

#include <quoin/lua.h>

static void run_script(bench_sample *sample, bool needs_order, const char *script) {
    size_t count = sample->size.count;
    qn_world *world = make_world(1);
    qn_entity *entities = spawn_movers(world, count);
    lua_State *L = luaL_newstate();
    qn_lua_attach(L, world, "world");
    if (needs_order) {
        shuffle_handles(entities, sizeof *entities, count);
        set_lua_order(L, entities, count);
    }
    free(entities);
    time_lua(sample, L, script);
    lua_close(L);
    sample->checksum = hash_all(world, Position);
    qn_world_destroy(world);
}

static void each_by_map(bench_sample *sample) {
    run_script(sample, false,
               "local dt = ... "
               "world:query('mut Position Velocity'):map("
               "  'Position.x Position.y Position.z Velocity.x Velocity.y Velocity.z',"
               "  function(_, x, y, z, vx, vy, vz)"
               "    return x + vx * dt, y + vy * dt, z + vz * dt"
               "  end)");
}

static void each_by_views(bench_sample *sample) {
    run_script(sample, false,
               "local dt = ... "
               "for _, p, v in world:query('mut Position Velocity'):each() do " LUA_MOVE " end");
}

static void get_set_by_field(bench_sample *sample) {
    run_script(sample, true,
               "local dt, order, x = ..., order, world:field('Position.x') "
               "for i = 1, #order do local e = order[i] x[e] = x[e] + dt end");
}

static void get_set_by_copies(bench_sample *sample) {
    run_script(sample, true,
               "local dt, order, w = ..., order, world "
               "for i = 1, #order do"
               "  local e = order[i]"
               "  local p = w:get(e, 'Position')"
               "  p.x = p.x + dt"
               "  w:set(e, 'Position', p) "
               "end");
}

const bench_case quoin_lua_cases[] = {
    {"lua_each", each_by_map, "map"},
    {"lua_each", each_by_views, "each"},
    {"lua_get_set", get_set_by_field, "field"},
    {"lua_get_set", get_set_by_copies, "copies"},
    {0},
};
