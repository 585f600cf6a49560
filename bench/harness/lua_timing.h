// What the Lua workloads share.
#ifndef BENCH_LUA_TIMING_H
#define BENCH_LUA_TIMING_H

#include "data.h"

#include <lauxlib.h>

// One entity's move, given `p`, `v` and `dt`.
#define LUA_MOVE "p.x = p.x + v.x * dt; p.y = p.y + v.y * dt; p.z = p.z + v.z * dt"

// Sets the global `order` to a list of these numbers.
void set_lua_order(lua_State *L, const uint64_t *numbers, size_t count);

// Times passes of a script, which is given STEP.
void time_lua(bench_sample *sample, lua_State *L, const char *script);

#endif
