#include "lua/net/transport.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/lifetime/handles.h"
#include "lua/net/connection.h"
#include "lua/net/endpoint.h"
#include "lua/net/lossy.h"
#include "lua/net/peer.h"

#include <stdio.h>

// A script's `refuse`.
typedef struct refusal_hook {
    qn_lua_callback *callback;
    const qn_caller *caller;
    bool admits;
    char reason[2 * QN_MAX_REASON]; // the transport cuts it, between two characters
} refusal_hook;

static const qn_lua_class transport_class;

static int ask_script(lua_State *L) {
    refusal_hook *hook = lua_touserdata(L, 2);
    lua_pop(L, 1);
    lua_pushstring(L, hook->caller->user[0] != '\0' ? hook->caller->user : NULL);
    lua_pushstring(L, hook->caller->address);
    lua_call(L, 2, 1);
    hook->admits = !lua_toboolean(L, -1);
    if (lua_type(L, -1) == LUA_TSTRING) {
        (void)snprintf(hook->reason, sizeof hook->reason, "%s", lua_tostring(L, -1));
    }
    return 0;
}

// A script that fails, or can no longer run, admits nobody.
static const char *refuse(const qn_caller *caller, void *context) {
    refusal_hook *hook = context;
    *hook = (refusal_hook){.callback = hook->callback, .caller = caller};
    qn_lua_callback_run(hook->callback, hook->callback->world, ask_script, hook);
    return hook->admits ? NULL : hook->reason;
}

static void release_hook(void *context) {
    refusal_hook *hook = context;
    const qn_world *world = hook->callback->world;
    qn_lua_callback_release(hook->callback);
    qn_memory_resize(world, hook, 0);
}

// Nothing may raise an error between this and handing the description over.
static void add_hook(qn_lua_call *call, qn_transport_desc *desc) {
    if (!qn_lua_option(call->L, 2, "refuse")) {
        return;
    }
    qn_lua_need_function(call, lua_gettop(call->L));
    qn_lua_callback *callback = qn_lua_callback_new(call, "refuse", NULL);
    refusal_hook *hook = qn_memory_resize(call->world, NULL, sizeof *hook);
    if (hook == NULL) {
        qn_lua_callback_release(callback);
        qn_lua_raise(call->L, "out of memory");
    }
    *hook = (refusal_hook){.callback = callback};
    desc->refuse = refuse;
    desc->context = hook;
    desc->release = release_hook;
}

static void destroy_transport(qn_lua_endpoint *endpoint) {
    qn_transport_destroy(endpoint->native);
}

static void drop_peer(qn_lua_endpoint *endpoint) {
    qn_transport_drop(endpoint->parent->native, endpoint->native);
}

// The object anchors a table of its peers by seat, from 1, with what it belongs to at 0. Its field
// `untold` is false, or the events of a receive that ended in an error.
static int open_transport(lua_State *L, qn_lua_call *call, const char *const *keys, bool listens) {
    void *native = qn_lua_native(call);
    qn_lua_need_io(call);
    qn_lua_options(call, 2, keys);
    qn_transport_desc desc = {.address = qn_lua_text_option(call, 2, "address")};
    desc.insecure = qn_lua_flag_option(call, 2, "insecure");
    desc.max_peers = qn_lua_u32_option(call, 2, "max_peers");
    desc.peer = qn_lua_peer_options(call, 2);
    desc.key = qn_lua_text_option(call, 2, "key");
    desc.key_file = qn_lua_text_option(call, 2, "key_file");
    desc.token = qn_lua_text_option(call, 2, "token");
    desc.token_file = qn_lua_text_option(call, 2, "token_file");
    qn_lossy_desc conditions;
    if (qn_lua_option(L, 2, "lossy")) {
        conditions = qn_lua_lossy_options(call, lua_gettop(L));
        desc.lossy = &conditions;
    }
    qn_lua_endpoint *endpoint =
        qn_lua_new_endpoint(call, &transport_class, destroy_transport, true);
    lua_newtable(L);
    lua_pushvalue(L, 1);
    lua_rawseti(L, -2, 0);
    qn_lua_put_flag(L, "untold", false);
    lua_setiuservalue(L, -2, 2);
    add_hook(call, &desc);
    endpoint->native = listens ? qn_transport_listen(call->world, native, &desc)
                               : qn_transport_connect(call->world, native, &desc);
    if (endpoint->native == NULL && desc.context != NULL) {
        release_hook(desc.context);
    }
    return 1;
}

int qn_lua_listen(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"address", "insecure", "max_peers", "bytes_per_second",
                                       "timeout", "lossy",    "key",       "key_file",
                                       "refuse",  NULL};
    return open_transport(L, call, keys, true);
}

int qn_lua_connect(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"address", "timeout", "lossy", "token", "token_file", NULL};
    return open_transport(L, call, keys, false);
}

static bool next_event(const qn_lua_endpoint *transport, qn_transport_event *event) {
    if (!qn_transport_next(transport->native, event)) {
        return false;
    }
    for (qn_lua_endpoint *peer = transport->first_child; peer != NULL; peer = peer->next) {
        if (!event->joined && peer->native == event->peer) {
            peer->has_left = true;
        }
    }
    return true;
}

// The transport is about to destroy those that have left.
static void finish_leavers(qn_lua_endpoint *transport) {
    for (qn_lua_endpoint *peer = transport->first_child, *next; peer != NULL; peer = next) {
        next = peer->next;
        if (peer->has_left) {
            qn_lua_close_endpoint(peer);
        }
    }
}

// Pushes the event's peer: nil for one that left without ever having been given to the script.
static void push_peer(qn_lua_call *call, int seats, const qn_transport_event *event) {
    lua_State *L = call->L;
    lua_Integer seat = (lua_Integer)event->seat + 1;
    if (event->joined) {
        qn_lua_new_endpoint(call, &qn_lua_peer_class, drop_peer, true)->native = event->peer;
        lua_pushvalue(L, -1);
        lua_rawseti(L, seats, seat);
    } else if (lua_rawgeti(L, seats, seat) != LUA_TNIL) {
        lua_pushnil(L);
        lua_rawseti(L, seats, seat);
    }
}

// Adds the events that are waiting to the list on top of the stack.
static void list_events(qn_lua_call *call, int seats) {
    lua_State *L = call->L;
    for (qn_transport_event event; next_event(call->handle, &event);) {
        push_peer(call, seats, &event);
        if (!lua_isnil(L, -1)) {
            lua_createtable(L, 0, 6);
            lua_insert(L, -2);
            lua_setfield(L, -2, "peer");
            qn_lua_put_count(L, "seat", event.seat + UINT64_C(1));
            qn_lua_put_flag(L, "joined", event.joined);
            qn_lua_put_text(L, "reason", event.joined ? NULL : event.reason);
            qn_lua_put_text(L, "user", event.user[0] != '\0' ? event.user : NULL);
            qn_lua_put_text(L, "address", event.address);
        }
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
}

// An error, such as a hook's, takes the place of the result. The next call then gives those events
// and receives nothing, since that would destroy the peers that have left.
static int receive(lua_State *L, qn_lua_call *call) {
    qn_transport *transport = qn_lua_native(call);
    double now = qn_lua_number(call, 2, "a time");
    lua_getiuservalue(L, 1, 2);
    int seats = lua_gettop(L);
    if (lua_getfield(L, seats, "untold") != LUA_TTABLE) {
        lua_newtable(L);
        finish_leavers(call->handle);
        qn_transport_receive(transport, now);
        // The field exists, so setting it takes no memory.
        lua_pushvalue(L, -1);
        lua_setfield(L, seats, "untold");
    }
    list_events(call, seats);
    if (call->failures == 0 || lua_rawlen(L, -1) == 0) {
        lua_pushboolean(L, false);
        lua_setfield(L, seats, "untold");
    }
    return 1;
}

static int send_all(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_transport *transport = qn_lua_native(call);
    double now = qn_lua_number(call, 2, "a time");
    qn_transport_send(transport, now);
    return 0;
}

static int port(lua_State *L, qn_lua_call *call) {
    lua_pushinteger(L, qn_transport_port(qn_lua_native(call)));
    return 1;
}

static qn_peer *peer_at(qn_lua_call *call, int index) {
    const qn_lua_object *object = qn_lua_test(call->L, index, &qn_lua_peer_class);
    const qn_lua_endpoint *peer = object != NULL ? object->handle : NULL;
    if (peer == NULL || peer->native == NULL) {
        qn_lua_raise_expected(call, index, "an open peer");
    }
    return peer->native;
}

static const char *reason_at(qn_lua_call *call, int index) {
    return lua_isnoneornil(call->L, index) ? NULL : qn_lua_text(call, index, "a reason");
}

static int caller(lua_State *L, qn_lua_call *call) {
    qn_caller found = qn_transport_caller(qn_lua_native(call), peer_at(call, 2));
    lua_pushstring(L, found.user != NULL && found.user[0] != '\0' ? found.user : NULL);
    lua_pushstring(L, found.address);
    return 2;
}

static int dismiss(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_transport_dismiss(qn_lua_native(call), peer_at(call, 2), reason_at(call, 3));
    return 0;
}

static int leave(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_transport_leave(qn_lua_native(call), reason_at(call, 2));
    return 0;
}

static int get_stats(lua_State *L, qn_lua_call *call) {
    qn_transport_stats stats = qn_transport_get_stats(qn_lua_native(call));
    lua_createtable(L, 0, 7);
    qn_lua_put_text(L, "state", qn_transport_state_name(stats.state));
    qn_lua_put_text(L, "reason", stats.reason[0] != '\0' ? stats.reason : NULL);
    qn_lua_put_count(L, "handshakes", stats.handshakes);
    qn_lua_put_count(L, "pending", stats.pending);
    qn_lua_put_count(L, "resumed", stats.resumed);
    qn_lua_put_count(L, "refused", stats.refused);
    qn_lua_put_count(L, "ignored", stats.ignored);
    return 1;
}

static const qn_lua_method transport_methods[] = {
    {"receive", receive}, {"send", send_all}, {"port", port},       {"caller", caller},
    {"dismiss", dismiss}, {"leave", leave},   {"stats", get_stats}, {NULL, NULL},
};

static const qn_lua_class transport_class = {
    .name = "quoin.Transport",
    .methods = transport_methods,
    .closed = "the transport is closed",
    .destroy = qn_lua_free_endpoint,
};
