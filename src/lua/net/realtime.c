#include "lua/net/realtime.h"
#include "lua/call/arguments.h"
#include "lua/call/invoke.h"
#include "lua/call/permissions.h"
#include "lua/net/endpoint.h"
#include "lua/net/peer.h"
#include "lua/object/object.h"
#include "lua/write/values.h"

#include <quoin/realtime.h>

// "Position", or {component = "Facing", angles = "yaw"}. Its texts stay on the stack.
static qn_interpolated read_interpolated(qn_lua_call *call, int index) {
    static const char *const keys[] = {"component", "angles", "rotations", "teleport", NULL};
    if (!lua_istable(call->L, index)) {
        return (qn_interpolated){.component = qn_lua_text(call, index, "a component's name")};
    }
    qn_lua_options(call, index, keys);
    qn_interpolated read = {.component = qn_lua_text_option(call, index, "component")};
    if (read.component == NULL) {
        qn_lua_raise(call->L, "an entry of 'interpolated' needs a 'component'");
    }
    read.angles = qn_lua_text_option(call, index, "angles");
    read.rotations = qn_lua_text_option(call, index, "rotations");
    read.teleport = qn_lua_number_option(call, index, "teleport");
    return read;
}

static qn_realtime_desc read_declaration(qn_lua_call *call) {
    static const char *const keys[] = {
        "input", "set", "step", "interpolated", "max_lag", "min_delay", "smoothing", "exact", NULL};
    lua_State *L = call->L;
    luaL_checkstack(L, 6 * QN_MAX_INTERPOLATED + LUA_MINSTACK, NULL);
    qn_lua_options(call, 2, keys);
    qn_realtime_desc desc = {.input = qn_lua_text_option(call, 2, "input")};
    desc.set = qn_lua_text_option(call, 2, "set");
    desc.step = qn_lua_number_option(call, 2, "step");
    desc.max_lag = qn_lua_number_option(call, 2, "max_lag");
    desc.min_delay = qn_lua_number_option(call, 2, "min_delay");
    desc.smoothing = qn_lua_number_option(call, 2, "smoothing");
    desc.exact = qn_lua_flag_option(call, 2, "exact");
    if (!qn_lua_option(L, 2, "interpolated")) {
        return desc;
    }
    int list = lua_gettop(L);
    size_t count = qn_lua_list(call, list, "a list of components");
    if (count > QN_MAX_INTERPOLATED) {
        qn_lua_raise(L, "at most %d components can be interpolated", QN_MAX_INTERPOLATED);
    }
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, list, (lua_Integer)i + 1);
        desc.interpolated[i] = read_interpolated(call, lua_gettop(L));
    }
    return desc;
}

int qn_lua_declare_server(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_realtime_desc desc = read_declaration(call);
    qn_server_declare(qn_lua_native(call), &desc);
    return 0;
}

int qn_lua_declare_client(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_realtime_desc desc = read_declaration(call);
    qn_client_declare(qn_lua_native(call), &desc);
    return 0;
}

int qn_lua_simulate(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_server_simulate(qn_lua_native(call));
    return 0;
}

int qn_lua_advance(lua_State *L, qn_lua_call *call) {
    double now = qn_lua_number(call, 2, "a time");
    qn_value input = {0};
    if (!lua_isnoneornil(L, 3)) {
        input = qn_lua_value(call, 4, qn_lua_component(call, 3));
    }
    qn_client *client = qn_lua_native(call);
    qn_lua_guard_scenes(call);
    // A system may close the client, which then lasts until the frame is over.
    qn_client_retain(client);
    qn_client_advance(client, now, input);
    qn_client_destroy(client);
    return 0;
}

static qn_peer *read_viewer(qn_lua_call *call, const qn_server *server) {
    if (lua_isnil(call->L, 2)) {
        return NULL;
    }
    if (lua_type(call->L, 2) == LUA_TNUMBER) {
        return qn_server_owner(server, qn_lua_entity(call, 2));
    }
    const qn_lua_object *object = qn_lua_test(call->L, 2, &qn_lua_peer_class);
    const qn_lua_endpoint *peer = object != NULL ? object->handle : NULL;
    if (peer == NULL || peer->native == NULL) {
        qn_lua_raise_expected(call, 2, "an open peer, an entity or nil");
    }
    return peer->native;
}

typedef struct past_call {
    qn_lua_call *call;
    int status;
} past_call;

// The function is on top. No error may pass through the library, so one is left there.
static qn_status call_in_past(void *context) {
    past_call *past = context;
    past->status = qn_lua_invoke(past->call->L, past->call->runtime, 0, LUA_MULTRET);
    return QN_OK;
}

int qn_lua_as_seen(lua_State *L, qn_lua_call *call) {
    qn_server *server = qn_lua_native(call);
    qn_lua_need_function(call, 3);
    qn_peer *viewer = read_viewer(call, server);
    lua_settop(L, 3);
    past_call past = {call, LUA_OK};
    qn_server_as_seen(server, viewer, call_in_past, &past);
    if (past.status != LUA_OK) {
        call->has_location = true;
        lua_error(L);
    }
    return lua_gettop(L) - 2;
}
