#include "lua/world/index.h"
#include "lua/call/arguments.h"
#include "lua/call/results.h"

static const char field_wanted[] = "a field's name, such as \"Player.id\"";

static int create_index(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_forbid_in_finaliser(call);
    qn_index_create(call->world, qn_lua_text(call, 2, field_wanted));
    return 0;
}

static int drop_index(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_forbid_in_finaliser(call);
    qn_index_drop(call->world, qn_lua_text(call, 2, field_wanted));
    return 0;
}

// Reads a list of two or three numbers, and returns how many.
static size_t read_numbers(qn_lua_call *call, int index, const char *what, double *numbers) {
    size_t count = qn_lua_list(call, index, what);
    if (count < 2 || count > QN_MAX_AXES) {
        qn_lua_raise_expected(call, index, what);
    }
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(call->L, index, (lua_Integer)i + 1);
        numbers[i] = qn_lua_number(call, -1, "a number");
        lua_pop(call->L, 1);
    }
    return count;
}

static void read_fields(qn_lua_call *call, int index, const char **fields) {
    const char *what = "a list of two or three fields";
    size_t count = qn_lua_list(call, index, what);
    if (count < 2 || count > QN_MAX_AXES) {
        qn_lua_raise_expected(call, index, what);
    }
    // The names stay on the stack, and so last.
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(call->L, index, (lua_Integer)i + 1);
        fields[i] = qn_lua_text(call, -1, "a field's name");
    }
}

static int create_space(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"fields", "wrap", NULL};
    qn_lua_forbid_in_finaliser(call);
    qn_space_desc desc = {.component = qn_lua_component(call, 2)->component};
    lua_settop(L, 3);
    qn_lua_options(call, 3, keys);
    if (qn_lua_option(L, 3, "fields")) {
        read_fields(call, lua_gettop(L), desc.fields);
    }
    if (qn_lua_option(L, 3, "wrap")) {
        read_numbers(call, lua_gettop(L), "a list of two or three lengths", desc.wrap);
    }
    qn_space_create(call->world, &desc);
    return 0;
}

static int drop_space(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_forbid_in_finaliser(call);
    qn_space_drop(call->world, qn_lua_component(call, 2)->component);
    return 0;
}

static void read_point(qn_lua_call *call, int index, qn_component space, double *point) {
    // Without a space, the search itself says so.
    size_t axes = qn_space_axes(call->world, space);
    const char *what = axes == QN_MAX_AXES ? "a point, {x, y, z}" : "a point, {x, y}";
    if (read_numbers(call, index, what, point) != axes && axes != 0) {
        qn_lua_raise_expected(call, index, what);
    }
}

static int find_within(lua_State *L, qn_lua_call *call) {
    qn_component space = qn_lua_component(call, 2)->component;
    double radius = qn_lua_number(call, 3, "a radius");
    qn_found *found = qn_lua_scratch_found(call);
    if (lua_istable(L, 4)) {
        double point[QN_MAX_AXES] = {0};
        read_point(call, 4, space, point);
        qn_space_within(call->world, space, point, radius, found);
    } else {
        qn_space_within_of(call->world, space, qn_lua_entity(call, 4), radius, found);
    }
    return qn_lua_push_found(call, found);
}

static int find_nearest(lua_State *L, qn_lua_call *call) {
    qn_component space = qn_lua_component(call, 2)->component;
    size_t count = qn_lua_count(call, 3, "a count");
    qn_found *found = qn_lua_scratch_found(call);
    if (lua_istable(L, 4)) {
        double point[QN_MAX_AXES] = {0};
        read_point(call, 4, space, point);
        qn_space_nearest(call->world, space, point, count, found);
    } else {
        qn_space_nearest_of(call->world, space, qn_lua_entity(call, 4), count, found);
    }
    return qn_lua_push_found(call, found);
}

static int find_inside(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_component space = qn_lua_component(call, 2)->component;
    double low[QN_MAX_AXES] = {0};
    double high[QN_MAX_AXES] = {0};
    read_point(call, 3, space, low);
    read_point(call, 4, space, high);
    qn_found *found = qn_lua_scratch_found(call);
    qn_space_inside(call->world, space, low, high, found);
    return qn_lua_push_found(call, found);
}

static int find_offset(lua_State *L, qn_lua_call *call) {
    qn_component space = qn_lua_component(call, 2)->component;
    qn_entity from = qn_lua_entity(call, 3);
    double offset[QN_MAX_AXES] = {0};
    qn_space_offset(call->world, space, from, qn_lua_entity(call, 4), offset);
    size_t axes = qn_space_axes(call->world, space);
    for (size_t axis = 0; axis < axes; axis++) {
        lua_pushnumber(L, offset[axis]);
    }
    return (int)axes;
}

const qn_lua_method qn_lua_index_methods[] = {
    {"index", create_index},    {"drop_index", drop_index}, {"space", create_space},
    {"drop_space", drop_space}, {"within", find_within},    {"nearest", find_nearest},
    {"inside", find_inside},    {"offset", find_offset},    {NULL, NULL},
};
