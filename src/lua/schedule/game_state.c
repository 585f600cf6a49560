#include "lua/schedule/game_state.h"
#include "lua/call/arguments.h"
#include "lua/call/results.h"
#include "lua/query/filter.h"

#include <string.h>

static int add_state(lua_State *L, qn_lua_call *call) {
    const char *name = qn_lua_text(call, 2, "a state's name");
    const char *values =
        lua_isnoneornil(L, 3) ? NULL : qn_lua_push_words(call, 3, "a value's name");
    qn_state_add(call->world, name, values);
    return 0;
}

static int set_state(lua_State *L, qn_lua_call *call) {
    (void)L;
    const char *name = qn_lua_text(call, 2, "a state's name");
    qn_state_set(call->world, name, qn_lua_text(call, 3, "a value's name"));
    return 0;
}

// Pushing text may run a finaliser that migrates the state, so names are copied out first.
typedef struct value_name {
    char text[QN_MAX_NAME + 1];
} value_name;

// Null for null.
static const char *copy_value_name(value_name *copy, const char *name) {
    return name != NULL ? memcpy(copy->text, name, strlen(name) + 1) : NULL;
}

static int get_state(lua_State *L, qn_lua_call *call) {
    const char *name = qn_lua_text(call, 2, "a state's name");
    value_name value;
    lua_pushstring(L, copy_value_name(&value, qn_state_get(call->world, name)));
    return 1;
}

static void push_state(lua_State *L, qn_lua_call *call, const qn_state_info *info) {
    // Scratch memory is the world's, so taking it runs no finaliser.
    size_t count = info->value_count;
    value_name *names = qn_lua_scratch(call, count + 3, sizeof *names, NULL);
    for (size_t i = 0; i < count; i++) {
        copy_value_name(&names[i], info->values[i].name);
    }
    const char *name = copy_value_name(&names[count], info->name);
    const char *value = copy_value_name(&names[count + 1], info->value);
    const char *entered = copy_value_name(&names[count + 2], info->entered);
    lua_createtable(L, 0, 4);
    qn_lua_put_text(L, "name", name);
    qn_lua_put_text(L, "value", value);
    qn_lua_put_text(L, "entered", entered);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        lua_pushstring(L, names[i].text);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "values");
}

static int states(lua_State *L, qn_lua_call *call) {
    lua_newtable(L);
    qn_state_info info;
    for (size_t i = 0; qn_state_at(call->world, i, &info); i++) {
        push_state(L, call, &info);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

const qn_lua_method qn_lua_game_state_methods[] = {
    {"state", add_state}, {"set_state", set_state}, {"get_state", get_state}, {"states", states},
    {NULL, NULL},
};
