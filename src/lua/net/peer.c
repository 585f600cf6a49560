#include "lua/net/peer.h"
#include "lua/call/arguments.h"
#include "lua/call/results.h"
#include "lua/net/connection.h"
#include "lua/net/endpoint.h"

uint32_t qn_lua_group(qn_lua_call *call, int index) {
    return qn_lua_u32(call, index, "a group's number");
}

static int write_peer(lua_State *L, qn_lua_call *call) {
    qn_datagrams datagrams;
    qn_peer_write(qn_lua_native(call), qn_lua_number(call, 2, "a time"), &datagrams);
    return qn_lua_push_datagrams(L, datagrams);
}

static int read_peer(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_read(qn_lua_native(call), qn_lua_number(call, 2, "a time"), qn_lua_bytes(call, 3));
    return 0;
}

static int get_id(lua_State *L, qn_lua_call *call) {
    lua_pushinteger(L, (lua_Integer)qn_peer_id(qn_lua_native(call)));
    return 1;
}

static int set_id(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_id(qn_lua_native(call), qn_lua_u64(call, 2, "an integer"));
    return 0;
}

static int hide(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_visibility(qn_lua_native(call), qn_lua_entity(call, 2), QN_VISIBLE_NEVER);
    return 0;
}

static int show(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_visibility(qn_lua_native(call), qn_lua_entity(call, 2), QN_VISIBLE_ALWAYS);
    return 0;
}

static int by_group(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_visibility(qn_lua_native(call), qn_lua_entity(call, 2), QN_VISIBLE_BY_GROUP);
    return 0;
}

static int set_membership(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_membership(qn_lua_native(call), qn_lua_group(call, 2), qn_lua_boolean(call, 3));
    return 0;
}

static int set_priority(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_priority(qn_lua_native(call), qn_lua_entity(call, 2),
                         (float)qn_lua_number(call, 3, "a priority"));
    return 0;
}

static int get_remote(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(L, qn_peer_remote(qn_lua_native(call), qn_lua_entity_or_null(call, 2)));
    return 1;
}

static int get_entity(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(L, qn_peer_entity(qn_lua_native(call), qn_lua_entity_or_null(call, 2)));
    return 1;
}

static int set_input(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_input(qn_lua_native(call), qn_lua_u64(call, 2, "an integer"));
    return 0;
}

static int send_message(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_delivery delivery;
    qn_value message = qn_lua_message(call, &delivery);
    qn_peer_send(qn_lua_native(call), delivery, message);
    return 0;
}

static int receive(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_value message;
    return qn_lua_push_message(call,
                               qn_peer_receive(qn_lua_native(call), &message) ? &message : NULL);
}

static int stats(lua_State *L, qn_lua_call *call) {
    return qn_lua_push_net_stats(L, qn_peer_get_stats(qn_lua_native(call)));
}

static int undelivered(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_value message;
    bool has_one = qn_peer_undelivered(qn_lua_native(call), &message);
    return qn_lua_push_message(call, has_one ? &message : NULL);
}

static int give_up(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_close(qn_lua_native(call));
    return 0;
}

static int realtime(lua_State *L, qn_lua_call *call) {
    return qn_lua_push_realtime_stats(L, qn_peer_get_realtime(qn_lua_native(call)));
}

static int component_bytes(lua_State *L, qn_lua_call *call) {
    qn_component component = qn_lua_component(call, 2)->component;
    lua_pushinteger(L, (lua_Integer)qn_peer_component_bytes(qn_lua_native(call), component));
    return 1;
}

static const qn_lua_method peer_methods[] = {
    {"write", write_peer},
    {"read", read_peer},
    {"id", get_id},
    {"set_id", set_id},
    {"hide", hide},
    {"show", show},
    {"by_group", by_group},
    {"set_membership", set_membership},
    {"set_priority", set_priority},
    {"remote", get_remote},
    {"entity", get_entity},
    {"set_input", set_input},
    {"realtime", realtime},
    {"send", send_message},
    {"receive", receive},
    {"undelivered", undelivered},
    {"give_up", give_up},
    {"stats", stats},
    {"component_bytes", component_bytes},
    {NULL, NULL},
};

const qn_lua_class qn_lua_peer_class = {
    .name = "quoin.Peer",
    .methods = peer_methods,
    .closed = "the peer is closed",
    .destroy = qn_lua_free_endpoint,
};
