// What the objects of replication share. Their handles form trees, as a peer ends with its server.
#ifndef QUOIN_LUA_NET_NET_H
#define QUOIN_LUA_NET_NET_H

#include "lua/methods.h"

#include <quoin/transport.h>

typedef struct qn_lua_end {
    void *thing; // null once it has ended
    void (*destroy)(struct qn_lua_end *end);
    qn_lua_runtime *runtime;
    struct qn_lua_end *parent;
    struct qn_lua_end *first_child;
    struct qn_lua_end *next;
    bool has_left; // of a transport's peer
} qn_lua_end;

// Pushes an object, into whose end the caller then puts the thing. A `child` belongs to the object
// of the call, and keeps that alive.
qn_lua_end *qn_lua_new_end(qn_lua_call *call, const qn_lua_class *kind,
                           void (*destroy)(qn_lua_end *end), bool child);

// Ends its children, and then itself.
void qn_lua_finish_end(qn_lua_end *end);

// The `destroy` of these classes.
void qn_lua_free_end(void *end);

// The thing whose method this is. Raises an error if it has ended.
void *qn_lua_thing(qn_lua_call *call);

double qn_lua_number_option(qn_lua_call *call, int options, const char *name);
uint32_t qn_lua_small_count(qn_lua_call *call, int index, const char *what);
uint32_t qn_lua_small_option(qn_lua_call *call, int options, const char *name);
uint64_t qn_lua_bits(qn_lua_call *call, int index, const char *what);
qn_peer_desc qn_lua_peer_options(qn_lua_call *call, int options);

// The last arguments of `send`, from 2 on.
qn_value qn_lua_message(qn_lua_call *call, qn_delivery *delivery);

// Each pushes a method's results, and returns their number.
int qn_lua_push_datagrams(lua_State *L, qn_datagrams datagrams);
int qn_lua_push_message(qn_lua_call *call, const qn_value *message);
int qn_lua_push_net_stats(lua_State *L, qn_net_stats stats);

// Registers NetGroup, NetOwner or NetVisibility when a script first names it. Other names are
// ignored.
void qn_lua_register_net_type(qn_lua_call *call, const char *name);

extern const qn_lua_class qn_lua_peer_class;

qn_lua_body qn_lua_listen;
qn_lua_body qn_lua_connect;

#endif
