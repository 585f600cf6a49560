#include "lua/net/server.h"
#include "lua/call/arguments.h"
#include "lua/lifetime/handles.h"
#include "lua/net/connection.h"
#include "lua/net/endpoint.h"
#include "lua/net/peer.h"
#include "lua/net/realtime.h"
#include "lua/net/transport.h"

#include <string.h>

static const qn_lua_class server_class;

static void destroy_server(qn_lua_endpoint *endpoint) {
    qn_server_destroy(endpoint->native);
}

static void destroy_peer(qn_lua_endpoint *endpoint) {
    qn_peer_destroy(endpoint->native);
}

static qn_naming naming_option(qn_lua_call *call) {
    const char *naming = qn_lua_text_option(call, 2, "naming");
    if (naming == NULL || strcmp(naming, "auto") == 0) {
        return QN_NAMING_AUTO;
    }
    if (strcmp(naming, "aliases") == 0) {
        return QN_NAMING_ALIASES;
    }
    if (strcmp(naming, "handles") != 0) {
        qn_lua_raise(call->L, "in '%s': the naming is 'auto', 'aliases' or 'handles', not '%s'",
                     call->name, naming);
    }
    return QN_NAMING_HANDLES;
}

static int create_server(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"filter",       "components", "owner_only", "messages",
                                       "id",           "include",    "exclude",    "space",
                                       "sight_margin", "naming",     NULL};
    qn_lua_options(call, 2, keys);
    qn_server_desc desc = {.filter = qn_lua_text_option(call, 2, "filter")};
    desc.components = qn_lua_names_option(call, 2, "components");
    desc.include = qn_lua_names_option(call, 2, "include");
    desc.exclude = qn_lua_names_option(call, 2, "exclude");
    desc.space = qn_lua_text_option(call, 2, "space");
    desc.sight_margin = qn_lua_number_option(call, 2, "sight_margin");
    desc.naming = naming_option(call);
    desc.owner_only = qn_lua_names_option(call, 2, "owner_only");
    desc.messages = qn_lua_names_option(call, 2, "messages");
    desc.id = qn_lua_option(L, 2, "id") ? qn_lua_u64(call, -1, "an integer") : 0;
    qn_lua_endpoint *endpoint = qn_lua_new_endpoint(call, &server_class, destroy_server, false);
    endpoint->native = qn_server_create(call->world, &desc);
    return 1;
}

static int capture(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_server_capture(qn_lua_native(call));
    return 0;
}

static int add_peer(lua_State *L, qn_lua_call *call) {
    (void)L;
    static const char *const keys[] = {"bytes_per_second", "timeout", NULL};
    qn_server *server = qn_lua_native(call);
    qn_lua_options(call, 2, keys);
    qn_peer_desc desc = qn_lua_peer_options(call, 2);
    qn_lua_endpoint *endpoint = qn_lua_new_endpoint(call, &qn_lua_peer_class, destroy_peer, true);
    endpoint->native = qn_peer_create(server, &desc);
    return 1;
}

static int set_group(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_server_set_group(qn_lua_native(call), qn_lua_entity(call, 2), qn_lua_group(call, 3));
    return 0;
}

static int set_owner(lua_State *L, qn_lua_call *call) {
    const qn_lua_object *object = qn_lua_test(L, 3, &qn_lua_peer_class);
    const qn_lua_endpoint *owner = object != NULL ? object->handle : NULL;
    if (!lua_isnoneornil(L, 3) && (owner == NULL || owner->native == NULL)) {
        qn_lua_raise_expected(call, 3, "an open peer or nil");
    }
    qn_server_set_owner(qn_lua_native(call), qn_lua_entity(call, 2),
                        owner != NULL ? owner->native : NULL);
    return 0;
}

static int set_sight(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_server_set_sight(qn_lua_native(call), qn_lua_entity(call, 2),
                        (float)qn_lua_number(call, 3, "a radius"));
    return 0;
}

static int set_key(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_server_set_key(qn_lua_native(call), qn_lua_entity(call, 2),
                      qn_lua_u64(call, 3, "an integer"));
    return 0;
}

static const qn_lua_method server_methods[] = {
    {"declare", qn_lua_declare_server},
    {"simulate", qn_lua_simulate},
    {"as_seen", qn_lua_as_seen},
    {"capture", capture},
    {"add_peer", add_peer},
    {"listen", qn_lua_listen},
    {"set_group", set_group},
    {"set_owner", set_owner},
    {"set_sight", set_sight},
    {"set_key", set_key},
    {NULL, NULL},
};

static const qn_lua_class server_class = {
    .name = "quoin.Server",
    .methods = server_methods,
    .closed = "the server is closed",
    .destroy = qn_lua_free_endpoint,
};

const qn_lua_method qn_lua_server_methods[] = {{"server", create_server}, {NULL, NULL}};
