#include "lua/world/toggle.h"
#include "lua/call/arguments.h"

static int toggle(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity entity = qn_lua_entity(call, 2);
    qn_component component = qn_lua_component(call, 3)->component;
    qn_toggle_id(call->world, entity, component, qn_lua_boolean(call, 4));
    return 0;
}

static int is_on(lua_State *L, qn_lua_call *call) {
    qn_entity entity = qn_lua_entity_or_null(call, 2);
    lua_pushboolean(L, qn_is_on_id(call->world, entity, qn_lua_component(call, 3)->component));
    return 1;
}

static int register_toggle(lua_State *L, qn_lua_call *call) {
    qn_component component = qn_lua_component(call, 2)->component;
    qn_lua_forbid_in_finaliser(call);
    qn_toggle_register(call->world, component);
    qn_lua_check(call);
    lua_pushstring(L, qn_toggle_tag(call->world, component)->name);
    return 1;
}

const qn_lua_method qn_lua_toggle_methods[] = {
    {"toggle", toggle},
    {"is_on", is_on},
    {"register_toggle", register_toggle},
    {NULL, NULL},
};
