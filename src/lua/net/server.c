// Servers and their peers.
#include "lua/net/net.h"

#include <string.h>

static const qn_lua_class server_class;

void qn_lua_register_net_type(qn_lua_call *call, const char *name) {
    const qn_type *types[] = {QN_TYPE(NetGroup), QN_TYPE(NetOwner), QN_TYPE(NetVisibility)};
    qn_component component = qn_component_id(name, strlen(name));
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (strcmp(name, types[i]->name) == 0 &&
            qn_component_get_info(call->world, component) == NULL) {
            qn_lua_need_turn(call);
            qn_component_register(call->world,
                                  &(qn_component_desc){.type = types[i], .is.sparse = true});
            qn_lua_check(call);
        }
    }
}

static void destroy_server(qn_lua_end *end) {
    qn_server_destroy(end->thing);
}

static void destroy_peer(qn_lua_end *end) {
    qn_peer_destroy(end->thing);
}

static int create_server(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"filter",   "components", "owner_only",
                                       "messages", "id",         NULL};
    qn_lua_options(call, 2, keys);
    qn_server_desc desc = {.filter = qn_lua_text_option(call, 2, "filter")};
    desc.components = qn_lua_names_option(call, 2, "components");
    desc.owner_only = qn_lua_names_option(call, 2, "owner_only");
    desc.messages = qn_lua_names_option(call, 2, "messages");
    desc.id = qn_lua_option(L, 2, "id") ? qn_lua_bits(call, -1, "an integer") : 0;
    qn_lua_end *end = qn_lua_new_end(call, &server_class, destroy_server, false);
    end->thing = qn_server_create(call->world, &desc);
    return 1;
}

static int capture(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_server_capture(qn_lua_thing(call));
    return 0;
}

static int add_peer(lua_State *L, qn_lua_call *call) {
    (void)L;
    static const char *const keys[] = {"bytes_per_second", "timeout", NULL};
    qn_server *server = qn_lua_thing(call);
    qn_lua_options(call, 2, keys);
    qn_peer_desc desc = qn_lua_peer_options(call, 2);
    qn_lua_end *end = qn_lua_new_end(call, &qn_lua_peer_class, destroy_peer, true);
    end->thing = qn_peer_create(server, &desc);
    return 1;
}

static uint32_t group_at(qn_lua_call *call, int index) {
    return qn_lua_small_count(call, index, "a group's number");
}

static int set_group(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_server_set_group(qn_lua_thing(call), qn_lua_entity(call, 2), group_at(call, 3));
    return 0;
}

static int set_owner(lua_State *L, qn_lua_call *call) {
    const qn_lua_object *object = qn_lua_test(L, 3, &qn_lua_peer_class);
    const qn_lua_end *owner = object != NULL ? object->handle : NULL;
    if (!lua_isnoneornil(L, 3) && (owner == NULL || owner->thing == NULL)) {
        qn_lua_refuse(call, 3, "an open peer or nil");
    }
    qn_server_set_owner(qn_lua_thing(call), qn_lua_entity(call, 2),
                        owner != NULL ? owner->thing : NULL);
    return 0;
}

static int set_key(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_server_set_key(qn_lua_thing(call), qn_lua_entity(call, 2),
                      qn_lua_bits(call, 3, "an integer"));
    return 0;
}

static int write_peer(lua_State *L, qn_lua_call *call) {
    qn_datagrams datagrams;
    qn_peer_write(qn_lua_thing(call), qn_lua_number(call, 2, "a time"), &datagrams);
    return qn_lua_push_datagrams(L, datagrams);
}

static int read_peer(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_read(qn_lua_thing(call), qn_lua_number(call, 2, "a time"), qn_lua_bytes(call, 3));
    return 0;
}

static int get_id(lua_State *L, qn_lua_call *call) {
    lua_pushinteger(L, (lua_Integer)qn_peer_id(qn_lua_thing(call)));
    return 1;
}

static int set_id(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_id(qn_lua_thing(call), qn_lua_bits(call, 2, "an integer"));
    return 0;
}

static int hide(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_visibility(qn_lua_thing(call), qn_lua_entity(call, 2), QN_VISIBLE_NEVER);
    return 0;
}

static int show(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_visibility(qn_lua_thing(call), qn_lua_entity(call, 2), QN_VISIBLE_ALWAYS);
    return 0;
}

static int by_group(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_visibility(qn_lua_thing(call), qn_lua_entity(call, 2), QN_VISIBLE_BY_GROUP);
    return 0;
}

static int set_membership(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_membership(qn_lua_thing(call), group_at(call, 2), qn_lua_boolean(call, 3));
    return 0;
}

static int set_priority(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_priority(qn_lua_thing(call), qn_lua_entity(call, 2),
                         (float)qn_lua_number(call, 3, "a priority"));
    return 0;
}

static int set_input(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_peer_set_input(qn_lua_thing(call), qn_lua_bits(call, 2, "an integer"));
    return 0;
}

static int send_message(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_delivery delivery;
    qn_value message = qn_lua_message(call, &delivery);
    qn_peer_send(qn_lua_thing(call), delivery, message);
    return 0;
}

static int receive(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_value message;
    return qn_lua_push_message(call,
                               qn_peer_receive(qn_lua_thing(call), &message) ? &message : NULL);
}

static int stats(lua_State *L, qn_lua_call *call) {
    return qn_lua_push_net_stats(L, qn_peer_get_stats(qn_lua_thing(call)));
}

static int component_bytes(lua_State *L, qn_lua_call *call) {
    qn_component component = qn_lua_component(call, 2)->component;
    lua_pushinteger(L, (lua_Integer)qn_peer_component_bytes(qn_lua_thing(call), component));
    return 1;
}

static const qn_lua_method server_methods[] = {
    {"capture", capture},
    {"add_peer", add_peer},
    {"listen", qn_lua_listen},
    {"set_group", set_group},
    {"set_owner", set_owner},
    {"set_key", set_key},
    {NULL, NULL},
};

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
    {"set_input", set_input},
    {"send", send_message},
    {"receive", receive},
    {"stats", stats},
    {"component_bytes", component_bytes},
    {NULL, NULL},
};

static const qn_lua_class server_class = {
    .name = "quoin.Server",
    .methods = (const qn_lua_method *const[]){server_methods, NULL},
    .closed = "the server is closed",
    .destroy = qn_lua_free_end,
};

const qn_lua_class qn_lua_peer_class = {
    .name = "quoin.Peer",
    .methods = (const qn_lua_method *const[]){peer_methods, NULL},
    .closed = "the peer is closed",
    .destroy = qn_lua_free_end,
};

const qn_lua_method qn_lua_server_methods[] = {{"server", create_server}, {NULL, NULL}};
