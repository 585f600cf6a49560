// Scripts that keep their entities in lists of tables.
#include "../harness/lua_timing.h"
#include "adapter.h"

static const char *const axes[] = {"x", "y", "z"};

static void append(lua_State *L, int list, size_t i, const float values[3]) {
    lua_createtable(L, 0, 3);
    for (int axis = 0; axis < 3; axis++) {
        lua_pushnumber(L, values[axis]);
        lua_setfield(L, -2, axes[axis]);
    }
    lua_rawseti(L, list, (lua_Integer)i + 1);
}

static uint64_t hash_position(lua_State *L, int list, size_t i) {
    float values[3];
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    for (int axis = 0; axis < 3; axis++) {
        lua_getfield(L, -1, axes[axis]);
        values[axis] = (float)lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return hash_rows(values, sizeof values, 1);
}

static void lua_each(bench_sample *sample) {
    lua_State *L = luaL_newstate();
    for (int list = 1; list <= 2; list++) {
        lua_createtable(L, (int)sample->size.count, 0);
        lua_pushvalue(L, list);
        lua_setglobal(L, list == 1 ? "positions" : "velocities");
    }
    for (size_t i = 0; i < sample->size.count; i++) {
        Position position = position_of(i);
        Velocity velocity = velocity_of(i);
        append(L, 1, i, (float[]){position.x, position.y, position.z});
        append(L, 2, i, (float[]){velocity.x, velocity.y, velocity.z});
    }
    time_lua(sample, L,
             "local dt, ps, vs = ..., positions, velocities "
             "for i = 1, #ps do local p, v = ps[i], vs[i] " LUA_MOVE " end");
    for (size_t i = 0; i < sample->size.count; i++) {
        sample->checksum += hash_position(L, 1, i);
    }
    lua_close(L);
}

static void lua_get_set(bench_sample *sample) {
    size_t count = sample->size.count;
    lua_State *L = luaL_newstate();
    lua_createtable(L, (int)count, 0);
    lua_pushvalue(L, 1);
    lua_setglobal(L, "positions");
    uint64_t *keys = allocate(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        Position position = position_of(i);
        append(L, 1, i, (float[]){position.x, position.y, position.z});
        keys[i] = i + 1;
    }
    shuffle_handles(keys, sizeof *keys, count);
    set_lua_order(L, keys, count);
    free(keys);
    time_lua(sample, L,
             "local dt, order, ps = ..., order, positions "
             "for i = 1, #order do local p = ps[order[i]] p.x = p.x + dt end");
    for (size_t i = 0; i < count; i++) {
        sample->checksum += hash_position(L, 1, i);
    }
    lua_close(L);
}

const bench_case plain_lua_cases[] = {
    {"lua_each", lua_each, NULL},
    {"lua_get_set", lua_get_set, NULL},
    {0},
};
