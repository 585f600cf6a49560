#include "lua/net/client.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/net/connection.h"
#include "lua/net/endpoint.h"
#include "lua/net/realtime.h"
#include "lua/net/transport.h"
#include "lua/value/push.h"

static const qn_lua_class client_class;

static void destroy_client(qn_lua_endpoint *endpoint) {
    qn_client_destroy(endpoint->native);
}

static int create_client(lua_State *L, qn_lua_call *call) {
    (void)L;
    static const char *const keys[] = {"learn",     "predicted",        "history", "max_entities",
                                       "max_bytes", "bytes_per_second", "timeout", NULL};
    qn_lua_options(call, 2, keys);
    qn_peer_desc pace = qn_lua_peer_options(call, 2);
    qn_client_desc desc = {.bytes_per_second = pace.bytes_per_second, .timeout = pace.timeout};
    desc.learn = qn_lua_flag_option(call, 2, "learn");
    desc.predicted = qn_lua_text_option(call, 2, "predicted");
    desc.history = qn_lua_u32_option(call, 2, "history");
    desc.max_entities = qn_lua_u32_option(call, 2, "max_entities");
    desc.max_bytes = qn_lua_count_option(call, 2, "max_bytes");
    qn_lua_endpoint *endpoint = qn_lua_new_endpoint(call, &client_class, destroy_client, false);
    endpoint->native = qn_client_create(call->world, &desc);
    return 1;
}

static int write_client(lua_State *L, qn_lua_call *call) {
    qn_client *client = qn_lua_native(call);
    double now = qn_lua_number(call, 2, "a time");
    qn_datagrams datagrams;
    qn_lua_guard_scenes(call);
    qn_client_write(client, now, &datagrams);
    return qn_lua_push_datagrams(L, datagrams);
}

static int read_client(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_client *client = qn_lua_native(call);
    double now = qn_lua_number(call, 2, "a time");
    qn_bytes datagram = qn_lua_bytes(call, 3);
    qn_lua_guard_scenes(call);
    qn_client_read(client, now, datagram);
    return 0;
}

static int reconnect(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_client_reconnect(qn_lua_native(call));
    return 0;
}

static int entity(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(L, qn_client_entity(qn_lua_native(call), qn_lua_entity_or_null(call, 2)));
    return 1;
}

static int remote(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(L, qn_client_remote(qn_lua_native(call), qn_lua_entity_or_null(call, 2)));
    return 1;
}

static int stats(lua_State *L, qn_lua_call *call) {
    return qn_lua_push_net_stats(L, qn_client_get_stats(qn_lua_native(call)));
}

static int rewind_client(lua_State *L, qn_lua_call *call) {
    qn_client *client = qn_lua_native(call);
    qn_rewind to;
    qn_lua_guard_scenes(call);
    qn_client_rewind(client, &to);
    lua_pushinteger(L, (lua_Integer)to.tick);
    lua_pushinteger(L, (lua_Integer)to.input);
    return 2;
}

static int offer(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"predicted", NULL};
    qn_client *client = qn_lua_native(call);
    uint64_t key = qn_lua_u64(call, 2, "an integer");
    qn_entity offered = qn_lua_entity(call, 3);
    qn_lua_options(call, 4, keys);
    bool predicted = qn_lua_flag_option(call, 4, keys[0]);
    offered = qn_client_offer(client, key, offered, predicted);
    qn_lua_push_entity(L, offered);
    return 1;
}

static int bracket(lua_State *L, qn_lua_call *call) {
    const qn_component_info *info = qn_lua_component(call, 3);
    qn_bracket found;
    if (!qn_client_bracket_id(qn_lua_native(call), qn_lua_entity(call, 2), info->component,
                              info->type->size, qn_lua_number(call, 4, "a tick"), &found)) {
        lua_pushnil(L);
        return 1;
    }
    qn_lua_push_stable_value(L, info->type, found.from, false);
    qn_lua_push_stable_value(L, info->type, found.to, false);
    lua_pushnumber(L, found.fraction);
    lua_pushinteger(L, (lua_Integer)found.from_tick);
    lua_pushinteger(L, (lua_Integer)found.to_tick);
    return 5;
}

static int send_message(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_delivery delivery;
    qn_value message = qn_lua_message(call, &delivery);
    qn_client_send(qn_lua_native(call), delivery, message);
    return 0;
}

static int receive(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_value message;
    return qn_lua_push_message(call,
                               qn_client_receive(qn_lua_native(call), &message) ? &message : NULL);
}

static int undelivered(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_value message;
    bool has_one = qn_client_undelivered(qn_lua_native(call), &message);
    return qn_lua_push_message(call, has_one ? &message : NULL);
}

static int give_up(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_client_close(qn_lua_native(call));
    return 0;
}

static int realtime(lua_State *L, qn_lua_call *call) {
    return qn_lua_push_realtime_stats(L, qn_client_get_realtime(qn_lua_native(call)));
}

static int component_bytes(lua_State *L, qn_lua_call *call) {
    qn_component component = qn_lua_component(call, 2)->component;
    lua_pushinteger(L, (lua_Integer)qn_client_component_bytes(qn_lua_native(call), component));
    return 1;
}

static const qn_lua_method client_methods[] = {
    {"write", write_client},
    {"read", read_client},
    {"connect", qn_lua_connect},
    {"reconnect", reconnect},
    {"entity", entity},
    {"remote", remote},
    {"stats", stats},
    {"component_bytes", component_bytes},
    {"declare", qn_lua_declare_client},
    {"advance", qn_lua_advance},
    {"realtime", realtime},
    {"rewind", rewind_client},
    {"offer", offer},
    {"bracket", bracket},
    {"send", send_message},
    {"receive", receive},
    {"undelivered", undelivered},
    {"give_up", give_up},
    {NULL, NULL},
};

static const qn_lua_class client_class = {
    .name = "quoin.Client",
    .methods = client_methods,
    .closed = "the client is closed",
    .destroy = qn_lua_free_endpoint,
};

const qn_lua_method qn_lua_client_methods[] = {{"client", create_client}, {NULL, NULL}};
