// A script's loop over a query.
#include "../harness/lua_timing.h"
#include "adapter.h"

#include <quoin/lua.h>

static void lua_each(bench_sample *sample) {
    qn_world *world = make_world(1);
    free(spawn_movers(world, sample->size.count));
    lua_State *L = luaL_newstate();
    qn_lua_attach(L, world, "world");
    time_lua(sample, L,
             "local dt = ... "
             "for _, p, v in world:query('mut Position Velocity'):each() do " LUA_MOVE " end");
    lua_close(L);
    sample->checksum = hash_all(world, Position);
    qn_world_destroy(world);
}

const bench_case quoin_lua_cases[] = {
    {"lua_each", lua_each, NULL},
    {0},
};
