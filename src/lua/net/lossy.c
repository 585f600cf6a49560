#include "lua/net/lossy.h"
#include "lua/call/arguments.h"
#include "lua/call/results.h"
#include "lua/object/object.h"

static const qn_lua_class lossy_class;

qn_lossy_desc qn_lua_lossy_options(qn_lua_call *call, int index) {
    static const char *const keys[] = {
        "loss", "repeats", "delay", "jitter", "bytes_per_second", "queue_bytes", "seed", NULL};
    qn_lua_options(call, index, keys);
    qn_lossy_desc desc = {0};
    double *numbers[] = {&desc.loss,   &desc.repeats,          &desc.delay,
                         &desc.jitter, &desc.bytes_per_second, &desc.queue_bytes};
    for (size_t i = 0; i < QN_COUNT_OF(numbers); i++) {
        *numbers[i] = qn_lua_number_option(call, index, keys[i]);
    }
    desc.seed = qn_lua_option(call->L, index, "seed") ? qn_lua_u64(call, -1, "an integer") : 0;
    return desc;
}

static void destroy_lossy(void *lossy) {
    qn_lossy_destroy(lossy);
}

static int create_lossy(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lossy_desc desc = qn_lua_lossy_options(call, 2);
    qn_lua_object *lossy = qn_lua_new_object(call, &lossy_class, false);
    lossy->handle = qn_lossy_create(call->world, &desc);
    return 1;
}

static int set_lossy(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lossy_desc desc = qn_lua_lossy_options(call, 2);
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
    qn_lua_forbid_in_finaliser(call);
    lua_newtable(L);
    qn_bytes datagram;
    for (lua_Integer i = 1; qn_lossy_receive(call->handle, now, &datagram); i++) {
        lua_pushlstring(L, (const char *)datagram.data, datagram.length);
        lua_rawseti(L, -2, i);
    }
    return 1;
}

static int get_stats(lua_State *L, qn_lua_call *call) {
    qn_lossy_stats stats = qn_lossy_get_stats(call->handle);
    lua_createtable(L, 0, 3);
    qn_lua_put_count(L, "bytes_carried", stats.bytes_carried);
    qn_lua_put_count(L, "datagrams_dropped", stats.datagrams_dropped);
    qn_lua_put_number(L, "queueing", stats.queueing);
    return 1;
}

static const qn_lua_method lossy_methods[] = {
    {"set", set_lossy},   {"send", send_lossy}, {"receive", receive_lossy},
    {"stats", get_stats}, {NULL, NULL},
};

static const qn_lua_class lossy_class = {
    .name = "quoin.Lossy",
    .methods = lossy_methods,
    .closed = "the link is closed",
    .destroy = destroy_lossy,
};

const qn_lua_method qn_lua_lossy_methods[] = {{"lossy", create_lossy}, {NULL, NULL}};
