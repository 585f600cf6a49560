#include "lua/query/grid.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/lifetime/handles.h"
#include "lua/runtime/box.h"

// Every method takes its grid first. The fields' names stay in that table, and so last.
static qn_grid begin_on_grid(qn_lua_call *call) {
    static const char *const keys[] = {"component", "x",    "y",          "width",
                                       "height",    "wrap", "orthogonal", NULL};
    qn_lua_forbid_in_finaliser(call);
    qn_lua_need_writable_fetches(call);
    qn_lua_defer_changes(call);
    qn_lua_options(call, 2, keys);
    if (!qn_lua_option(call->L, 2, "component")) {
        qn_lua_raise(call->L, "a grid needs a `component`");
    }
    qn_grid grid = {.component = qn_lua_component(call, lua_gettop(call->L))->component};
    grid.fields[0] = qn_lua_text_option(call, 2, "x");
    grid.fields[1] = qn_lua_text_option(call, 2, "y");
    grid.width = qn_lua_u32_option(call, 2, "width");
    grid.height = qn_lua_u32_option(call, 2, "height");
    grid.wrap = qn_lua_flag_option(call, 2, "wrap");
    grid.orthogonal = qn_lua_flag_option(call, 2, "orthogonal");
    return grid;
}

static qn_grid_reach read_reach(qn_lua_call *call, int options, qn_grid_reach reach) {
    if (qn_lua_option(call->L, options, "steps")) {
        reach.steps = qn_lua_u32(call, -1, "a number of steps");
    }
    if (qn_lua_option(call->L, options, "own_cell")) {
        reach.own_cell = qn_lua_boolean(call, -1);
    }
    return reach;
}

// It is of the class of the method's own query if it has that one's metatable.
static qn_query *read_other_query(qn_lua_call *call, int index) {
    lua_State *L = call->L;
    lua_getmetatable(L, 1);
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index) ||
        !lua_rawequal(L, -1, -2)) {
        qn_lua_raise_expected(call, index, "a query");
    }
    const qn_lua_object *other = qn_lua_unbox(L, index);
    if (other->handle == NULL || other->wrapper != call->wrapper) {
        qn_lua_raise(call->L, "the query is closed, or belongs to another world");
    }
    return other->handle;
}

static const char *const reach_keys[] = {"steps", "own_cell", NULL};

int qn_lua_grid_sum(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"of", "field", "steps", "own_cell", NULL};
    lua_settop(L, 4);
    const qn_grid grid = begin_on_grid(call);
    const char *into = qn_lua_text(call, 3, "a field's name");
    qn_lua_options(call, 4, keys);
    const char *field = qn_lua_text_option(call, 4, "field");
    const qn_grid_reach reach = read_reach(call, 4, (qn_grid_reach){.steps = 1});
    qn_query *of = qn_lua_option(L, 4, "of") ? read_other_query(call, lua_gettop(L)) : call->handle;
    qn_grid_sum(&grid, reach, of, field, call->handle, into);
    return 0;
}

int qn_lua_grid_wander(lua_State *L, qn_lua_call *call) {
    lua_settop(L, 3);
    const qn_grid grid = begin_on_grid(call);
    qn_lua_options(call, 3, reach_keys);
    qn_grid_wander(&grid, read_reach(call, 3, (qn_grid_reach){.steps = 1}), call->handle, NULL);
    return 0;
}

int qn_lua_grid_move_to_empty(lua_State *L, qn_lua_call *call) {
    lua_settop(L, 3);
    const qn_grid grid = begin_on_grid(call);
    size_t moved = 0;
    qn_grid_move_to_empty(&grid, call->handle, read_other_query(call, 3), NULL, &moved);
    lua_pushinteger(L, (lua_Integer)moved);
    return 1;
}

int qn_lua_grid_claim(lua_State *L, qn_lua_call *call) {
    lua_settop(L, 4);
    const qn_grid grid = begin_on_grid(call);
    qn_lua_options(call, 4, reach_keys);
    const qn_grid_reach reach = read_reach(call, 4, (qn_grid_reach){.own_cell = true});
    qn_found *claimers = qn_lua_scratch_found(call);
    qn_found *claimed = qn_lua_scratch_found(call);
    qn_grid_claim(&grid, reach, call->handle, read_other_query(call, 3), NULL, claimers, claimed);
    qn_lua_push_found(call, claimers);
    qn_lua_push_found(call, claimed);
    return 2;
}
