// What carries datagrams: transports and simulated links.
#include "lua/net/net.h"
#include "lua/runtime/permissions.h"

static const qn_lua_class transport_class;
static const qn_lua_class lossy_class;

static qn_lossy_desc conditions_at(qn_lua_call *call, int index) {
    static const char *const keys[] = {"loss", "repeats", "delay", "jitter", "bytes_per_second",
                                       "seed", NULL};
    qn_lua_options(call, index, keys);
    qn_lossy_desc desc = {0};
    double *numbers[] = {&desc.loss, &desc.repeats, &desc.delay, &desc.jitter,
                         &desc.bytes_per_second};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        *numbers[i] = qn_lua_number_option(call, index, keys[i]);
    }
    desc.seed = qn_lua_option(call->L, index, "seed") ? qn_lua_bits(call, -1, "an integer") : 0;
    return desc;
}

static void destroy_lossy(void *lossy) {
    qn_lossy_destroy(lossy);
}

static int create_lossy(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lossy_desc desc = conditions_at(call, 2);
    qn_lua_object *lossy = qn_lua_new_object(call, &lossy_class, false);
    lossy->handle = qn_lossy_create(call->world, &desc);
    return 1;
}

static int set_lossy(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lossy_desc desc = conditions_at(call, 2);
    qn_lossy_set(call->handle, &desc);
    return 0;
}

static int send_lossy(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lossy_send(call->handle, qn_lua_number(call, 2, "a time"), qn_lua_bytes(call, 3));
    return 0;
}

static int receive_lossy(lua_State *L, qn_lua_call *call) {
    double now = qn_lua_number(call, 2, "a time");
    qn_lua_need_turn(call);
    lua_newtable(L);
    qn_bytes datagram;
    for (lua_Integer i = 1; qn_lossy_receive(call->handle, now, &datagram); i++) {
        lua_pushlstring(L, (const char *)datagram.data, datagram.length);
        lua_rawseti(L, -2, i);
    }
    return 1;
}

static void destroy_transport(qn_lua_end *end) {
    qn_transport_destroy(end->thing);
}

static void drop_peer(qn_lua_end *end) {
    qn_transport_drop(end->parent->thing, end->thing);
}

// The object anchors a table of its peers by seat, from 1, with what it belongs to at 0.
static int open_transport(lua_State *L, qn_lua_call *call, const char *const *keys, bool listens) {
    void *thing = qn_lua_thing(call);
    qn_lua_need_io(call);
    qn_lua_options(call, 2, keys);
    qn_transport_desc desc = {.address = qn_lua_text_option(call, 2, "address")};
    desc.insecure = qn_lua_flag_option(call, 2, "insecure");
    desc.max_peers = qn_lua_small_option(call, 2, "max_peers");
    desc.peer = qn_lua_peer_options(call, 2);
    qn_lossy_desc conditions;
    if (qn_lua_option(L, 2, "lossy")) {
        conditions = conditions_at(call, lua_gettop(L));
        desc.lossy = &conditions;
    }
    qn_lua_end *end = qn_lua_new_end(call, &transport_class, destroy_transport, true);
    lua_newtable(L);
    lua_pushvalue(L, 1);
    lua_rawseti(L, -2, 0);
    lua_setiuservalue(L, -2, 2);
    end->thing = listens ? qn_transport_listen(call->world, thing, &desc)
                         : qn_transport_connect(call->world, thing, &desc);
    return 1;
}

int qn_lua_listen(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"address", "insecure", "max_peers", "bytes_per_second",
                                       "timeout", "lossy",    NULL};
    return open_transport(L, call, keys, true);
}

int qn_lua_connect(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"address", "timeout", "lossy", NULL};
    return open_transport(L, call, keys, false);
}

static bool next_event(const qn_lua_end *transport, qn_transport_event *event) {
    bool found = qn_transport_next(transport->thing, event);
    for (qn_lua_end *peer = transport->first_child; found && peer != NULL; peer = peer->next) {
        peer->has_left |= !event->joined && peer->thing == event->peer;
    }
    return found;
}

// The transport is about to destroy those that have left. If the last call ended in an error, their
// events may still be waiting.
static void finish_leavers(qn_lua_end *transport) {
    for (qn_transport_event event; next_event(transport, &event);) {
    }
    for (qn_lua_end *peer = transport->first_child, *next; peer != NULL; peer = next) {
        next = peer->next;
        if (peer->has_left) {
            qn_lua_finish_end(peer);
        }
    }
}

// Pushes the event's peer: nil for one that left without ever having been given to the script.
static void push_peer(qn_lua_call *call, int seats, const qn_transport_event *event) {
    lua_State *L = call->L;
    lua_Integer seat = (lua_Integer)event->seat + 1;
    if (event->joined) {
        qn_lua_new_end(call, &qn_lua_peer_class, drop_peer, true)->thing = event->peer;
        lua_pushvalue(L, -1);
        lua_rawseti(L, seats, seat);
    } else if (lua_rawgeti(L, seats, seat) != LUA_TNIL) {
        lua_pushnil(L);
        lua_rawseti(L, seats, seat);
    }
}

static int receive(lua_State *L, qn_lua_call *call) {
    qn_transport *transport = qn_lua_thing(call);
    double now = qn_lua_number(call, 2, "a time");
    finish_leavers(call->handle);
    qn_transport_receive(transport, now);
    lua_getiuservalue(L, 1, 2);
    int seats = lua_gettop(L);
    lua_newtable(L);
    for (qn_transport_event event; next_event(call->handle, &event);) {
        push_peer(call, seats, &event);
        if (!lua_isnil(L, -1)) {
            lua_createtable(L, 0, 4);
            lua_insert(L, -2);
            lua_setfield(L, -2, "peer");
            qn_lua_put_count(L, "seat", event.seat + UINT64_C(1));
            qn_lua_put_flag(L, "joined", event.joined);
            qn_lua_put_text(L, "reason", event.joined ? NULL : event.reason);
        }
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

static int send_all(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_transport *transport = qn_lua_thing(call);
    double now = qn_lua_number(call, 2, "a time");
    qn_transport_send(transport, now);
    return 0;
}

static int port(lua_State *L, qn_lua_call *call) {
    lua_pushinteger(L, qn_transport_port(qn_lua_thing(call)));
    return 1;
}

static const qn_lua_method transport_methods[] = {
    {"receive", receive},
    {"send", send_all},
    {"port", port},
    {NULL, NULL},
};

static const qn_lua_method lossy_methods[] = {
    {"set", set_lossy},
    {"send", send_lossy},
    {"receive", receive_lossy},
    {NULL, NULL},
};

static const qn_lua_class transport_class = {
    .name = "quoin.Transport",
    .methods = (const qn_lua_method *const[]){transport_methods, NULL},
    .closed = "the transport is closed",
    .destroy = qn_lua_free_end,
};

static const qn_lua_class lossy_class = {
    .name = "quoin.Lossy",
    .methods = (const qn_lua_method *const[]){lossy_methods, NULL},
    .closed = "the link is closed",
    .destroy = destroy_lossy,
};

const qn_lua_method qn_lua_lossy_methods[] = {{"lossy", create_lossy}, {NULL, NULL}};
